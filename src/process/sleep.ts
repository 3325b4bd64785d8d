// A machine may sleep all the same. That shows as a gap in which this process got no time.

const SHORTEST_SLEEP_MS = 5000;

let watcher: ((ms: number) => void) | undefined;
let last = { wall: 0, cpu: 0 };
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
  const gap = Math.round(now.wall - last.wall - (now.cpu - last.cpu));
  last = now;
  if (gap > SHORTEST_SLEEP_MS) {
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

function readClocks(): { wall: number; cpu: number } {
  const { user, system } = process.cpuUsage();
  return { wall: Date.now(), cpu: (user + system) / 1000 };
}
