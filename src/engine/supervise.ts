import { InputError, messageOf } from "../common/errors.ts";
import { type Ending, Halt, isEnding } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";
import { DELETED } from "../store/runs.ts";
import { ownState } from "../store/state-file.ts";
import type { Instructions } from "./advance.ts";
import { end } from "./end.ts";
import { discard } from "./start.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
export const INTERRUPTED = "interrupted by Ctrl-C";

/**
 * Runs a driver's steps so that however they stop (an ending, a cancel, a signal, a fault) the run is
 * left in order. Returns the next work, if the loop goes on.
 */
export async function supervise(
  loop: Loop,
  steps: () => Promise<Instructions | Ending | undefined>,
): Promise<Instructions | undefined> {
  const onSignal = (signal: NodeJS.Signals) =>
    loop.halt({ status: "paused", reason: signal === "SIGINT" ? INTERRUPTED : `interrupted (${signal})` });
  loop.driving = loop.run.session;
  for (const signal of SIGNALS) process.on(signal, onSignal);
  // Gone twice in a row: an editor may take the file away for a moment as it saves.
  let misses = 0;
  const watch = setInterval(() => {
    misses = ownState(loop) ? 0 : misses + 1;
    if (misses > 1) loop.halt(DELETED);
  }, 250);
  try {
    const step = await steps().catch((error: unknown) => {
      if (error instanceof Halt) return error.ending;
      throw error;
    });
    if (!step || !isEnding(step)) return step;
    await end(loop, step);
    return undefined;
  } catch (error) {
    const neverBegan = error instanceof InputError && !loop.run.iteration && !loop.run.resumed;
    await (neverBegan ? discard(loop) : end(loop, { status: "paused", reason: messageOf(error) })).catch(() => {});
    throw error;
  } finally {
    clearInterval(watch);
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
