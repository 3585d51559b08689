import { type Node as JsonNode, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { problemIn, type Source, tooManyPieces } from '../text.ts';
import { listNode, MAX_VALUES, mapNode, type Node, refuseDepth } from './tree.ts';

export function parseJson(source: Source): Node {
  refuseBrokenJson(source);
  const root = parseTree(source.text);
  return root ? convert(source, root) : { start: 0, end: 0, value: null };
}

/** Stops at the first fault, where building the tree would go on guessing, or overflow the stack. */
function refuseBrokenJson(source: Source): void {
  let depth = 0;
  let values = 0;
  const count = () => {
    if (++values > MAX_VALUES) throw tooManyPieces(source.path);
  };
  const enter = (offset: number) => {
    count();
    refuseDepth(source, offset, ++depth);
  };
  const leave = () => depth--;
  visit(
    source.text,
    {
      onLiteralValue: count,
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onError(code, offset) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        const fix = 'Mend it there. JSON takes straight double quotes, no comments and no comma before a bracket.';
        throw problemIn(source, offset, `This is not valid JSON: ${cause.toLowerCase()}.`, fix);
      },
    },
    { disallowComments: true },
  );
}

function convert(source: Source, node: JsonNode): Node {
  const span = { start: node.offset, end: node.offset + node.length };
  const children = node.children ?? [];
  if (node.type === 'array') {
    const elements = children.map((child) => convert(source, child));
    return listNode(span, elements);
  }
  if (node.type !== 'object') return { ...span, value: node.value };
  const pairs = children.flatMap(({ children: [key, value] = [] }): [string, Node][] =>
    key && value ? [[key.value, { ...convert(source, value), keyStart: key.offset }]] : [],
  );
  return mapNode(source, span, pairs);
}
