import { posix } from 'node:path';
import { parse } from 'shell-quote';

const INTERPRETER = /^((ba|da|z)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|source|\.)$/;
const WRAPPER = /^(env|exec|time|timeout|npx|uv|poetry|run|\d+[smh]?|\w+=.*|-.*)$/;
const RUNS_NO_FILE = ['--check', '-c', '-e', '-p', '-m'];

/** The simple commands in a shell line, each as its words. */
export function simpleCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const token of tokensOf(line)) {
    if (typeof token === 'string') commands.at(-1)?.push(token);
    else if ('op' in token && ['&&', '||', ';', '|', '&', '(', ')'].includes(token.op)) commands.push([]);
  }
  return commands.filter((words) => words.length > 0);
}

/** The files that a shell line runs as programs; those that it only looks at are left out. */
export function scriptsRunBy(line: string): string[] {
  let folder = '.';
  return simpleCommands(line).flatMap((words) => {
    const [program = '', ...args] = words.slice(words.findIndex((word) => !WRAPPER.test(word)));
    if (program === 'cd') folder = posix.join(folder, args[0] ?? '.');
    return scriptsAmong(program, args).map((script) => posix.join(folder, script));
  });
}

function scriptsAmong(program: string, args: string[]): string[] {
  const name = posix.basename(program);
  if (!INTERPRETER.test(name)) return !posix.isAbsolute(program) && /\/|\.py$/.test(program) ? [program] : [];
  const isShell = name.endsWith('sh');
  if (isShell && /^-\w*c$/.test(args[0] ?? '')) return scriptsRunBy(args[1] ?? '');

  const operands = args.filter((arg) => !arg.startsWith('-'));
  const script = operands.find((arg) => /[./]/.test(arg)) ?? operands[0];
  if (script === undefined || posix.isAbsolute(script)) return [];
  const options = args.slice(0, args.indexOf(script));
  return !isShell && options.some((option) => RUNS_NO_FILE.includes(option)) ? [] : [script];
}

/** Every word of a text or a shell line that could be a path. */
export function possiblePaths(text: string): string[] {
  const quotedSpans = [...text.matchAll(/`([^`\n]{1,300})`|"([^"\n]{1,300})"|'([^'\n]{1,300})'/g)];
  const spans = quotedSpans.map((match) => match[1] ?? match[2] ?? match[3] ?? '');
  const words = text.split(/[\s`"'()<>[\]{},;|&=*:]+/).map((word) => word.replace(/^@/, '').replace(/[.!?]+$/, ''));
  return [...new Set([...spans, ...words])].filter(Boolean);
}

function tokensOf(line: string): ReturnType<typeof parse> {
  try {
    return parse(line.replaceAll('\n', ';'), (name) => `$${name}`);
  } catch {
    return line.split(/\s+/);
  }
}
