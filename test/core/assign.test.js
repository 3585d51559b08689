import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parallelBatches } from '../../src/core/assign.ts';
import { diligent, inTurn, item, World } from './world.js';

const titles = (world) => world.orientations.map(({ assignment }) => assignment?.title);
const free = (id, more) => item(id, { parallelGroup: 'g', ...more });

test('items go in order, past those that are done or optional', () => {
  const world = new World({ items: [item('a', { done: true }), 'b', item('c', { required: false }), 'd'] });
  expect(world.run(diligent).outcome).toBe('done');
  expect(titles(world)).toEqual(['b', 'd']);
  expect(world.state.items).toEqual({ done: 3, total: 3 });
});

test('a section is one assignment', () => {
  const world = new World({ items: [item('a', { section: 'Task 1' }), item('b', { section: 'Task 1' }), 'c'] });
  world.run(diligent);
  expect(titles(world)).toEqual(['Task 1', 'c']);
});

test('a blocked item holds up only what depends on it, until a person answers', () => {
  const world = new World({ items: ['login', item('sync', { dependsOn: ['login'] }), 'docs'] });
  const ending = world.run(inTurn({ blocked: 'Sign in to the console' }, diligent));
  expect(ending).toMatchObject({
    outcome: 'blocked',
    reason: 'A person is needed for "login": Sign in to the console.',
  });
  world.steer('Signed in.');
  world.startSession();
  expect(world.run(diligent).outcome).toBe('done');
  expect(titles(world)).toEqual(['login', 'docs', 'login', 'sync']);
  expect(world.told(3)).toContain('Signed in.');
  expect(world.told(4)).not.toContain('Signed in.');
});

test.each([
  ['the file blocks', [item('a', { blocked: true })], 'marks it as blocked'],
  ['wait for each other', [item('a', { dependsOn: ['b'] }), item('b', { dependsOn: ['a'] })], 'one another'],
])('items that %s cost no iteration', (_, items, words) => {
  const ending = new World({ items }).run(diligent);
  expect(ending).toMatchObject({ outcome: 'blocked', iterations: 0, reason: expect.stringContaining(words) });
});

test('a result that was set aside is done again alone', () => {
  const world = new World({ items: ['a', 'b', 'c'].map((id) => free(id)), jobs: 2 });
  const conflicting = (context) => ({ ...diligent(context), setAside: 'it conflicts' });
  expect(world.run(inTurn(diligent, conflicting, diligent)).outcome).toBe('done');
  expect(world.orientations.at(-1)).toMatchObject({ move: 'redo', parallel: false, assignment: { key: 'b' } });
});

test('with jobs, a stalled item is set aside while the others finish', () => {
  const world = new World({ items: [...'abcdefg'].map((id) => free(id)), jobs: 2 });
  const ending = world.run((context) => (context.item === 'a' ? {} : diligent(context)));
  expect(ending).toMatchObject({ outcome: 'stalled', iterations: 9, reason: expect.stringContaining('on "a"') });
  expect(world.state.items).toEqual({ done: 6, total: 7 });
});

test('batches show what could run together', () => {
  const items = [item('a'), free('b'), free('c'), free('d', { dependsOn: ['b'] })];
  expect(parallelBatches(items)).toEqual([['a'], ['b', 'c'], ['d']]);
});

test('in any plan, with jobs ending in any order, each item runs once, in its turn, and within the cap', () => {
  const entry = fc.record({ group: fc.constantFrom(undefined, 'g', 'h'), needs: fc.array(fc.nat(), { maxLength: 2 }) });
  const plans = fc.array(entry, { minLength: 1, maxLength: 10 });
  const numbers = [fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 14 }), fc.infiniteStream(fc.nat())];
  const property = fc.property(plans, ...numbers, (plan, jobs, iterations, choices) => {
    const items = plan.map(({ group, needs }, index) => {
      const dependsOn = index === 0 ? [] : needs.map((need) => `i${need % index}`);
      return item(`i${index}`, { parallelGroup: group, dependsOn, stage: Math.floor(index / 6) });
    });
    const world = new World({ items, jobs, limits: { iterations } });
    const itemOf = ({ assignment }) => items.find(({ id }) => id === assignment.key);
    for (let next = world.decide(); ['iterate', 'await-jobs'].includes(next.kind); next = world.decide()) {
      const running = [...world.state.inFlight];
      if (next.kind === 'await-jobs') {
        world.finish(running[choices.next().value % running.length], diligent);
        continue;
      }
      const chosen = itemOf(next.orientation);
      const before = items.filter(({ id, stage }) => chosen.dependsOn.includes(id) || stage < chosen.stage);
      expect(before.filter(({ done }) => !done)).toEqual([]);
      expect(running.length).toBeLessThan(jobs);
      for (const number of running) {
        expect(itemOf(world.state.iterations.get(number).orientation).parallelGroup).toBe(chosen.parallelGroup ?? '');
      }
      world.start(next);
    }
    expect(world.run(diligent).outcome).toBe(iterations < items.length ? 'max-iterations' : 'done');
    expect(titles(world)).toEqual([...new Set(titles(world))]);
    expect(titles(world)).toHaveLength(Math.min(iterations, items.length));
  });
  fc.assert(property, { seed: 5, numRuns: 150 });
});
