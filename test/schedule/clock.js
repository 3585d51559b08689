// For `node --import`: moves a loopctl process's clock forward.
const realNow = Date.now;
const shift = Number(process.env.CLOCK_SHIFT_MS ?? 0);
Date.now = () => realNow() + shift;
