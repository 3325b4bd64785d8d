import { InputError, messageOf, orUndefined } from "../common/errors.ts";
import { BY_ESC, type Ending, Halt, isEnding } from "../state/events.ts";
import { heartbeat } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { withoutStateFile } from "../store/runs.ts";
import { ownState, restoreIfSwept, wasSwept } from "../store/state-file.ts";
import type { Instructions } from "./begin-iteration.ts";
import { end } from "./end.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/**
 * Runs a driver's steps so that however they stop (an ending, a cancel, a signal, a fault) the run is
 * left in order. Returns the next work, if the loop goes on.
 */
export async function supervise(
  loop: Loop,
  steps: () => Promise<Instructions | Ending | undefined>,
  hasTerminal = true,
): Promise<Instructions | undefined> {
  loop.driving = loop.run.session;
  const stopListening = haltOnSignals(loop, hasTerminal);
  const watch = watchStateFile(loop);
  try {
    const step = await steps().catch((error: unknown) => {
      if (error instanceof Halt) return error.ending;
      throw error;
    });
    if (!step || !isEnding(step)) return step;
    await end(loop, step);
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError)) {
      await end(loop, { status: "paused", reason: messageOf(error) }).catch(() => {});
      throw error;
    }
    // Bad input is an error only if nothing has changed.
    if (await undoStart(loop)) throw error;
    await end(loop, { status: "paused", reason: error.message });
    return undefined;
  } finally {
    clearInterval(watch);
    stopListening();
  }
}

/** Returns what ends that. */
export function haltOnSignals(loop: Loop, hasTerminal: boolean): () => void {
  // As under nohup: with no terminal, there is none to lose.
  const outlivesHangUp = loop.driver.staysAlive && !hasTerminal;
  const onSignal = (signal: NodeJS.Signals) => {
    if (signal === "SIGHUP" && outlivesHangUp) return;
    // Claude Code answers Esc by ending the hook.
    const other = loop.driver.staysAlive ? `interrupted (${signal})` : BY_ESC;
    loop.halt({ status: "paused", signal, reason: signal === "SIGINT" ? "interrupted by Ctrl-C" : other });
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return () => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}

function watchStateFile(loop: Loop): NodeJS.Timeout {
  let misses = 0;
  return setInterval(() => {
    if (loop.driver.staysAlive) heartbeat(loop);
    // Gone twice in a row: an editor may take the file away for a moment as it saves.
    misses = orUndefined(() => !ownState(loop)) ? misses + 1 : 0;
    // A completed run has none, and may still be pushing.
    if (misses < 2 || loop.run.status === "completed") return;
    if (!wasSwept(loop)) loop.halt(withoutStateFile(loop));
    // The end of the iteration tries again.
    else loop.locked(() => restoreIfSwept(loop)).catch(() => {});
  }, 250);
}

/** Takes back a start or a resume whose first iteration has not begun. Returns whether it could. */
async function undoStart(loop: Loop): Promise<boolean> {
  if (!loop.undoSteps) return false;
  try {
    for (const undo of loop.undoSteps.toReversed()) await undo();
    return true;
  } catch (error) {
    loop.notice(`The start could not be taken back: ${messageOf(error)}`);
    return false;
  }
}
