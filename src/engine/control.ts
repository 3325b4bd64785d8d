import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../common/errors.ts";
import { checkSize } from "../common/files.ts";
import { KB } from "../common/limits.ts";
import { canGoOn } from "../rules/endings.ts";
import { isCiOpen } from "../state/ci.ts";
import type { Ending } from "../state/events.ts";
import { keepsStateFile } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { CANCELLED, currentStatus, isDriven } from "../store/runs.ts";
import { ownState, removeState, restoreIfSwept, saveState } from "../store/state-file.ts";
import { end, recordMissedEnding } from "./end.ts";

const RUNNER_STOPS_WITHIN = 15_000;

export async function cancel(loop: Loop): Promise<void> {
  if (await stopWaitingForCi(loop, CANCELLED)) return;
  if (!isDriven(loop)) await recordMissedEnding(loop);
  if (!keepsStateFile(loop.run.status)) return;
  if (loop.driver.staysAlive && isDriven(loop)) {
    // The runner watches its state file, and knows best how to stop its own agent.
    await loop.locked(() => {
      restoreIfSwept(loop);
      loop.record({ type: "cancelling" });
      removeState(loop);
    });
    const deadline = Date.now() + RUNNER_STOPS_WITHIN;
    while (isDriven(loop) && Date.now() < deadline) {
      await sleep(50);
      loop.journal.refresh();
    }
  }
  await end(loop, CANCELLED);
}

/** The loop stops when the iteration in progress ends. */
export async function pause(loop: Loop): Promise<void> {
  if (await stopWaitingForCi(loop, { status: "paused", reason: "paused by you" })) return;
  const { status } = currentStatus(loop);
  if (!keepsStateFile(status))
    throw new InputError(`Run ${loop.run.id} has ended (${status}), so there is nothing to pause. See: ralph status`);
  await loop.locked(() => {
    restoreIfSwept(loop);
    const found = ownState(loop);
    if (found?.problem) throw new InputError(found.problem);
    if (found?.state) saveState(loop, found.state, { active: false });
  });
}

/** The runner that waits reads this in the journal. Returns whether the run was at that stage. */
function stopWaitingForCi(loop: Loop, ending: Ending): Promise<boolean> {
  return loop.locked(() => {
    const { ci } = loop.run;
    if (!ci || !isCiOpen(loop.run) || ci.ending?.status === "cancelled") return false;
    const verdict = ci.state === "waiting" ? { state: "unknown" as const, summary: "not waited for" } : ci;
    loop.record({ type: "ci", state: verdict.state, summary: verdict.summary, commit: ci.commit, ending });
    return true;
  });
}

export function addNote(loop: Loop, note: string): void {
  if (!note.trim()) throw new InputError('There is no note. Type, for example: ralph steer "Use the existing logger"');
  checkSize("The note", note.length, 4 * KB);
  if (!canGoOn(loop.run))
    throw new InputError(
      `Run ${loop.run.id} is completed, so nobody would read the note. To ask for more, type: ralph resume "what you want"`,
    );
  loop.record({ type: "steered", note });
}
