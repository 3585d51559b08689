// Films `loopctl demo` in tmux, as docs/demo.svg. Run `npm run build` first.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import Mustache from 'mustache';
import { openTerminal } from '../test/view/terminal.js';

const COLUMNS = 104;
const [CELL_WIDTH, LINE_HEIGHT, MARGIN] = [8.4, 20, 20];
const FRAME_MS = 200;
const FRAMES_OF_THE_ENDING = 35;
const COLOURS = { 31: '#ff7b80', 32: '#52c977', 33: '#e5b04a', 36: '#5fc9dd' };
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's colour codes
const COLOUR_CODE = /\u001B\[([\d;]*)m/;

const screens = await film();
writeFileSync(new URL('../docs/demo.svg', import.meta.url), picture(screens));

async function film() {
  const folder = mkdtempSync(join(tmpdir(), 'loopctl-picture-'));
  const argv = [process.execPath, fileURLToPath(new URL('../bin/loopctl.js', import.meta.url)), 'demo'];
  const env = { PATH: '/usr/bin:/bin', HOME: folder, TMPDIR: folder };
  const terminal = openTerminal(argv, { folder, cwd: folder, env, columns: COLUMNS });
  const frames = [];
  try {
    for (let code; code !== 0; await sleep(FRAME_MS)) {
      code = terminal.exitCode();
      if (code) throw new Error(`The demo failed:\n${terminal.text()}`);
      // The last line names a temporary folder.
      frames.push(`$ loopctl demo\n${terminal.screenInColour().replace(/Look round:.*/s, '')}`.trimEnd());
    }
    return frames;
  } finally {
    terminal.close();
    rmSync(folder, { recursive: true });
  }
}

/** The frames lie in a column that moves behind a window. It opens on the ending, which is also what stands still. */
function picture(frames) {
  const width = Math.round(COLUMNS * CELL_WIDTH + 2 * MARGIN);
  const height = Math.max(...frames.map((frame) => frame.split('\n').length)) * LINE_HEIGHT + 2 * MARGIN;
  const lineIds = new Map();
  const reel = [frames.at(-1), ...frames].map((frame, position) => {
    const uses = linesOf(frame).map((line, row) => {
      if (!lineIds.has(line)) lineIds.set(line, `l${lineIds.size}`);
      return line && `<use href="#${lineIds.get(line)}" y="${row * LINE_HEIGHT}"/>`;
    });
    return `<g transform="translate(${MARGIN} ${position * height + MARGIN + 14})">${uses.join('')}</g>`;
  });
  const length = FRAMES_OF_THE_ENDING + frames.length;
  const keyframes = frames.map((_, index) => {
    return `${(((FRAMES_OF_THE_ENDING + index) / length) * 100).toFixed(2)}%{transform:translateY(-${(index + 1) * height}px)}`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<title>loopctl demo: a false claim is caught and mended, and the run ends done</title>
<style>
text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#e4e8ee;white-space:pre}
@media (prefers-reduced-motion:no-preference){#reel{animation:play ${length * FRAME_MS}ms step-end infinite}}
@keyframes play{${keyframes.join('')}}
</style>
<defs>
${[...lineIds].map(([line, id]) => `<text id="${id}" xml:space="preserve">${line}</text>`).join('\n')}
</defs>
<rect width="100%" height="100%" rx="10" fill="#14181f"/>
<g id="reel">
${reel.join('\n')}
</g>
</svg>
`;
}

/** Colours carry over from line to line. */
function linesOf(screen) {
  let pen = {};
  return screen.split('\n').map((line) => {
    let column = 0;
    const spans = line.split(COLOUR_CODE).map((part, index) => {
      if (index % 2 === 1) pen = part.split(';').map(Number).reduce(applyCode, pen);
      if (index % 2 === 1) return '';
      column += part.length;
      return part.trim() && span(part, column - part.length, pen);
    });
    return spans.join('');
  });
}

function applyCode(pen, code) {
  if (code === 0) return {};
  if (code === 1) return { ...pen, 'font-weight': 'bold' };
  if (code === 2) return { ...pen, 'fill-opacity': 0.6 };
  return code >= 30 && code <= 39 ? { ...pen, fill: COLOURS[code] } : pen;
}

function span(text, column, pen) {
  const attributes = Object.entries({ x: (column * CELL_WIDTH).toFixed(1), ...pen }).filter(([, value]) => value);
  return `<tspan ${attributes.map(([name, value]) => `${name}="${value}"`).join(' ')}>${Mustache.escape(text)}</tspan>`;
}
