// After a crash, the last sign of life tells the agent's work from what the user has changed since.
import { statSync, writeFileSync } from "node:fs";
import { orUndefined } from "../common/errors.ts";
import type { Loop } from "./loop.ts";

/** An agent outlives its driver by a moment. */
const AFTERLIFE_MS = 1000;

export function heartbeat(loop: Loop): void {
  orUndefined(() => writeFileSync(loop.path("pulse"), ""));
}

export function lastSignOfLife(loop: Loop): number {
  return lastActiveAt(loop) + AFTERLIFE_MS;
}

/** When its driver was last seen at work. */
export function lastActiveAt(loop: Loop): number {
  const { at, host } = loop.run;
  const file = loop.driver.staysAlive ? loop.path("pulse") : host.transcript;
  const written = orUndefined(() => statSync(file ?? "").mtimeMs) ?? 0;
  return Math.max(Date.parse(at), Math.floor(written));
}
