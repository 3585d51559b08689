import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument } from 'yaml';
import { clip, oneLine, problemIn, type Source, tooManyPieces } from '../text.ts';
import { listNode, MAX_VALUES, mapNode, type Node, refuseDepth } from './tree.ts';

const STARTS_A_VALUE = /[\n,[\]{}]|[-?:&!"'] /g;
const NO_BREAK_SPACE_AS_SYNTAX = /^[ -]*(?:\w+:)?\u00A0/m;
const QUOTE_IT = 'put quotes around a value that holds ": " or starts with a symbol such as * or !';

export function parseYaml(source: Source): Node {
  if ((source.text.match(STARTS_A_VALUE)?.length ?? 0) > MAX_VALUES) throw tooManyPieces(source.path);
  const oddSpace = source.text.search(NO_BREAK_SPACE_AS_SYNTAX);
  if (oddSpace >= 0) {
    throw problemIn(source, oddSpace, 'This line has a no-break space.', 'Replace it with a plain space.');
  }
  // The library's own search for repeated keys takes quadratic time, and it takes a lone CR for no line break.
  const document = parseDocument(source.text.replace(/\r(?!\n)/g, '\n'), { uniqueKeys: false, prettyErrors: false });
  // An unknown tag is only a warning, but it would turn the command "! grep x" into "grep x".
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const cause = fault.code === 'MULTIPLE_DOCS' ? 'it holds more than one document' : oneLine(fault.message);
    const fix = `Mend it there. Indent with spaces, and ${QUOTE_IT}.`;
    throw problemIn(source, fault.pos[0], `This is not valid YAML: ${clip(cause, 200)}.`, fix);
  }
  return convert(source, document.contents, 0, 0);
}

function convert(source: Source, node: ParsedNode | null, offset: number, depth: number): Node {
  if (!node) return { start: offset, end: offset, value: null };
  const span = { start: node.range[0], end: node.range[1] };
  refuseDepth(source, span.start, depth);
  if (isAlias(node) || node.tag === '!') {
    throw problemIn(source, span.start, 'YAML aliases and tags are not read.', `Write it out, or ${QUOTE_IT}.`);
  }
  if (isSeq(node)) {
    const elements = node.items.map((item) => convert(source, item, span.start, depth + 1));
    return { ...listNode(span, elements), isBlock: !node.flow };
  }
  if (isMap(node)) {
    const pairs = node.items.map(({ key, value }): [string, Node] => {
      if (!isScalar(key)) throw problemIn(source, span.start, 'A key here is not text.', `Mend it, or ${QUOTE_IT}.`);
      return [String(key.value), { ...convert(source, value, key.range[1], depth + 1), keyStart: key.range[0] }];
    });
    return { ...mapNode(source, span, pairs), isBlock: !node.flow };
  }
  return { ...span, value: node.value };
}
