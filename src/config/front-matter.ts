import { distance } from 'fastest-levenshtein';
import type { Task } from '../core/ports/tasks.ts';
import { parseYaml } from '../tasks/data/yaml.ts';
import { problemIn, quote } from '../tasks/text.ts';
import { readLayer } from './layer.ts';
import { frontMatterSchema, type Layer } from './schema.ts';

/** `agent` and `model` are not here: other tools' front matter has those too. */
const OUR_KEYS = /^(limits?|checks?|until|protect|may[-_]?change|(max[-_]?)?(iterations|usd)|max[-_]?(time|cost))$/i;
const KEY_LIKE = /(?:^|[{,])[ \t]*["']?([\w.-]+)["']?[ \t]*[:=]/gm;

/** The settings that a task gives: its front matter's `loop:` key, and the checks that it lists. */
export function taskLayer(task: Task): Layer {
  const layer = frontMatterLayer(task);
  if (task.checks.length === 0) return layer;
  return { ...layer, checks: [...new Set([...(layer.checks ?? []), ...task.checks])] };
}

function frontMatterLayer({ path, frontMatter }: Task): Layer {
  if (!frontMatter) return {};
  const source = { path, text: frontMatter.yaml, firstLine: frontMatter.line };
  const keys = Array.from(source.text.matchAll(KEY_LIKE), ([, key = '']) => key);
  // Other tools take front matter that is not strictly YAML, and that is their business.
  if (!keys.some((key) => resemblesLoop(key) || OUR_KEYS.test(key))) return {};

  const root = parseYaml(source);
  if (!root.fields) {
    throw problemIn(source, root.start, 'The front matter is not a set of keys.', 'Write "key: value" on each line.');
  }
  for (const [key, { keyStart = 0, fields }] of root.fields) {
    const refuse = (fix: string) => problemIn(source, keyStart, `${quote(key)} would have no effect here.`, fix);
    if (OUR_KEYS.test(key)) {
      throw refuse('Settings go under "loop:", indented, and budgets under "limits:" below that.');
    }
    const isMeantAsLoop = /^loop(ctl)?($|\.)/i.test(key) || (fields !== undefined && resemblesLoop(key));
    if (key !== 'loop' && isMeantAsLoop) throw refuse('Did you mean "loop:", with the settings indented below it?');
  }
  const settings = root.fields.get('loop');
  return settings ? readLayer(source, settings, frontMatterSchema) : {};
}

function resemblesLoop(key: string): boolean {
  return /^(loop|lopo|olop)/i.test(key) || (key.length < 6 && distance(key.toLowerCase(), 'loop') <= 1);
}
