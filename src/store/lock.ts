import { mkdirSync } from "node:fs";
import { lock } from "proper-lockfile";

/** Held only for a read and the writes that follow from it, never while a command runs. */
export async function withLock<T>(store: string, action: () => T): Promise<T> {
  mkdirSync(store, { recursive: true });
  const release = await lock(store, {
    lockfilePath: `${store}/lock`,
    realpath: false,
    stale: 3000,
    retries: { retries: 400, minTimeout: 10, maxTimeout: 50 },
    // The default throws from a timer. The action is synchronous, so it is over by then.
    onCompromised: () => {},
  });
  try {
    return action();
  } finally {
    await release().catch(() => {});
  }
}
