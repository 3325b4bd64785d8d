import { mkdirSync, rmdirSync, statSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { lockSync } from "proper-lockfile";
import { orUndefined } from "../common/errors.ts";

const MOST_TRIES = 800;
const RETRY_MS = 25;

/** The library would copy all of node:fs, and so load its streams. */
const fs = { mkdirSync, rmdirSync, statSync, utimesSync };

/** Held only for a read and the writes that follow from it, with nothing awaited in between. */
export async function withLock<T>(store: string, action: () => T): Promise<T> {
  mkdirSync(store, { recursive: true });
  const lock = () => lockSync(store, { lockfilePath: `${store}/lock`, realpath: false, stale: 3000, fs });
  let release = orUndefined(lock);
  for (let tries = 1; !release; tries++) {
    await sleep(RETRY_MS);
    release = tries < MOST_TRIES ? orUndefined(lock) : lock();
  }
  try {
    return action();
  } finally {
    orUndefined(release);
  }
}
