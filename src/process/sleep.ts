// A machine may sleep all the same. On Linux the monotonic clock then stands still. Elsewhere, and in a virtual machine
// that is paused, sleep shows only as a gap in which this process got no time, as it does when the machine is busy.

const SHORTEST_SLEEP_MS = 5000;
const LONGEST_STALL_MS = 60_000;

let watcher: ((ms: number) => void) | undefined;
let last: Clocks = { wall: 0, steady: 0, cpu: 0 };
let total = 0;

/** Calls back after each sleep. Returns what stops that. */
export function watchForSleep(onSleep: (ms: number) => void): () => void {
  watcher = onSleep;
  last = readClocks();
  const timer = setInterval(timeAsleep, 250).unref();
  return () => {
    clearInterval(timer);
    watcher = undefined;
  };
}

/** In all, while it was watched for. */
function timeAsleep(): number {
  if (!watcher) return total;
  const now = readClocks();
  const gap = sleepBetween(last, now);
  last = now;
  if (gap) {
    total += gap;
    watcher(gap);
  }
  return total;
}

/** Like setTimeout, but time asleep does not count. Returns what cancels it. */
export function afterAwake(ms: number, action: () => void): () => void {
  const awake = () => Date.now() - timeAsleep();
  const due = awake() + ms;
  const wait = (delay: number) => setTimeout(check, Math.min(delay, 2 ** 31 - 1));
  const check = () => {
    const rest = due - awake();
    if (rest > 0) timer = wait(rest);
    else action();
  };
  let timer = wait(ms);
  return () => clearTimeout(timer);
}

interface Clocks {
  wall: number;
  steady: number;
  cpu: number;
}

export function sleepBetween(before: Clocks, after: Clocks): number {
  const passed = after.wall - before.wall;
  const unused = Math.round(passed - (after.cpu - before.cpu));
  const suspended = Math.round(passed - (after.steady - before.steady));
  if (suspended > SHORTEST_SLEEP_MS) return suspended;
  return unused > LONGEST_STALL_MS ? unused : 0;
}

function readClocks(): Clocks {
  const { user, system } = process.cpuUsage();
  return { wall: Date.now(), steady: performance.now(), cpu: (user + system) / 1000 };
}
