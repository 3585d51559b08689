// For `node --import`: moves a loopctl process's clock forward, at its start and on each SIGUSR2.
const realNow = Date.now;
let shift = Number(process.env.CLOCK_SHIFT_MS ?? 0);
Date.now = () => realNow() + shift;
process.on('SIGUSR2', () => {
  shift += Number(process.env.CLOCK_JUMP_MS);
});
