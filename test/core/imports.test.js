import fs from 'node:fs';
import { join, posix } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../../src');
const FOR_AN_ADAPTER = ['core/', 'system/'];
const MAY_IMPORT = {
  cli: [''],
  core: [],
  loop: ['core/'],
  view: ['core/'],
  tasks: ['core/'],
  system: ['core/'],
  config: ['core/', 'tasks/text.ts', 'tasks/data/'],
};
const PURE_FOLDERS = ['core', 'tasks'];
const DOES_IO = /^(node:(?!(buffer|crypto|path|util)$)|execa|simple-git|ora)/;

const imports = fs
  .readdirSync(SOURCE, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .flatMap((file) => {
    const { importedFiles } = ts.preProcessFile(fs.readFileSync(join(SOURCE, file), 'utf8'));
    return importedFiles.map(({ fileName }) => ({ file, folder: file.split('/')[0], name: fileName }));
  });

test('imports point inward', () => {
  const local = imports.filter(({ name }) => name.startsWith('.'));
  const outward = local.filter(({ file, folder, name }) => {
    const target = posix.join(posix.dirname(file), name);
    return ![`${folder}/`, ...(MAY_IMPORT[folder] ?? FOR_AN_ADAPTER)].some((prefix) => target.startsWith(prefix));
  });
  expect(local.length).toBeGreaterThan(100);
  expect(outward).toEqual([]);
});

test('the pure folders import nothing that does I/O', () => {
  expect(imports.filter(({ folder, name }) => PURE_FOLDERS.includes(folder) && DOES_IO.test(name))).toEqual([]);
});
