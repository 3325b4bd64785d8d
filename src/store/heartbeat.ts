// After a crash, the last sign of life tells the agent's work from what the user has changed since.
import { statSync, writeFileSync } from "node:fs";
import { attempt } from "../common/errors.ts";
import type { Loop } from "./loop.ts";

/** An agent outlives its driver by a moment. */
const AFTERLIFE_MS = 1000;

export function beat(loop: Loop): void {
  attempt(() => writeFileSync(loop.path("pulse"), ""));
}

export function lastSignOfLife(loop: Loop): number {
  const { at, host } = loop.run;
  const witness = loop.driver.staysAlive ? loop.path("pulse") : host.transcript;
  const written = attempt(() => statSync(witness ?? "").mtimeMs) ?? 0;
  return Math.max(Date.parse(at), written) + AFTERLIFE_MS;
}
