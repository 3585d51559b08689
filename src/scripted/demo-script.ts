import type { Reply, Script } from './script.ts';

const SLUGIFY = `export const slugify = (text) => text.toLowerCase().match(/[a-z0-9]+/g).join('-');`;
const WRONG_TRUNCATE = `export const truncate = (text, length) => text.slice(0, length - 1) + '…';`;
const TRUNCATE = `export const truncate = (text, length) => (text.length > length ? text.slice(0, length - 1) + '…' : text);`;
const WORD_COUNT = `export const wordCount = (text) => text.split(' ').filter(Boolean).length;`;

/** One entry for each fresh context. The second claim is false. */
const WORK = [
  { file: 'slugify.js', code: SLUGIFY, claim: 'Write slugify' },
  { file: 'truncate.js', code: WRONG_TRUNCATE, claim: 'Write truncate; all tests pass' },
  { file: 'truncate.js', code: TRUNCATE, claim: 'Leave short text as it is' },
  { file: 'word-count.js', code: WORD_COUNT, claim: 'Write wordCount' },
];

/** `pauseMs` before each reply lets a person follow it. */
export function demoScript(pauseMs: number): Script {
  return ({ conversation, turn }) => {
    const work = WORK[conversation - 1];
    if (!work) return { text: 'There is nothing left in my script.' };
    const replies: Reply[] = [
      { shell: `cat test/${work.file}` },
      { shell: `cat > ${work.file} <<'CODE'\n${work.code}\nCODE` },
      { shell: `loop done '${work.claim}'` },
    ];
    return { ...(replies[turn] ?? { text: `${work.claim}.` }), delayMs: pauseMs };
  };
}
