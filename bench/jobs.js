import { createRepository } from './support/repository.js';

const ITEMS = Array.from(
  { length: 16 },
  (_, index) => `- [ ] T${String(index + 1).padStart(3, '0')} [P] Part ${index}\n`,
);
const AGENT = 'sleep 3; echo done > "$LOOP_ITEM.txt"; loop done';

export default async function jobs() {
  const repository = createRepository(100, { 'task.md': ITEMS.join('') });
  try {
    const time = async (count) => {
      const flags = ['--agent-command', AGENT, '--check', 'true', '--jobs', count, '--fresh'];
      return (await repository.loopctl(0, 'run', 'task.md', ...flags)).ms / 1000;
    };
    const [one, four] = [await time('1'), await time('4')];
    const value = `${(one / four).toFixed(2)}× (${four.toFixed(1)} s against ${one.toFixed(1)} s)`;
    return [
      { measure: '16 items of 3 s: sooner with four jobs than one', value, target: '≥ 3.5×', ok: one / four >= 3.5 },
    ];
  } finally {
    repository.remove();
  }
}
