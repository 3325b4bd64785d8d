// Under --ci a run's end is CI's verdict.

import { messageOf } from "../../common/errors.ts";
import { type Hearing, hearCi } from "../../delivery/ci/follow.ts";
import { updateRequest } from "../../delivery/pull-request.ts";
import { notify } from "../../engine/notify.ts";
import { resume } from "../../engine/resume.ts";
import { haltOnSignals } from "../../engine/supervise.ts";
import { omit } from "../../options/table.ts";
import type { Ending } from "../../state/events.ts";
import { type Driver, Halt } from "../../state/events.ts";
import type { Words } from "../../state/follow-up.ts";
import type { Loop } from "../../store/loop.ts";
import { currentStatus } from "../../store/runs.ts";

/** Returns whether the run has opened again. */
export async function awaitCi(loop: Loop, driver: Driver, hasTerminal: boolean): Promise<boolean> {
  // The run's time limit is for its work, and would cut git short here.
  loop.driving = undefined;
  const stopListening = haltOnSignals(loop, hasTerminal);
  const watch = setInterval(() => haltIfStopped(loop), 250);
  try {
    const { verdict, words } = await hearCi(loop).catch((error: unknown) => cutShort(loop, error));
    await loop.locked(() => loop.run.ci?.ending || loop.record({ type: "ci", ...verdict }));
    if (loop.run.ci?.goesOn && (await reopen(loop, driver, words))) return true;
  } finally {
    clearInterval(watch);
    stopListening();
  }
  const { status, reason } = currentStatus(loop);
  const { ci, published } = loop.run;
  if (!loop.signal.aborted && published?.url && ci?.state !== "closed") await updateRequest(loop);
  await notify(loop, status, `${reason}. CI: ${ci?.summary}`);
  return false;
}

/** `ralph cancel` and `ralph pause` say so in the journal. */
function haltIfStopped(loop: Loop): void {
  loop.journal.refresh();
  const { ending } = loop.run.ci ?? {};
  if (ending && ending.status !== "blocked") loop.halt(ending);
}

async function reopen(loop: Loop, driver: Driver, words?: Words): Promise<boolean> {
  try {
    // A completed run has no state file, so flags that were given for the wait are only in the journal.
    await resume(loop, driver, omit(loop.settings, ["max_iterations"]), { by: "ci", words, recheck: true });
    return true;
  } catch (error) {
    const { state = "unknown", summary = "", commit, ending } = loop.run.ci ?? {};
    if (!ending) loop.record({ type: "ci", state, summary, commit, ending: endingFor(loop, error) });
    return false;
  }
}

function cutShort(loop: Loop, error: unknown): Hearing {
  return { verdict: { state: "unknown", summary: "not heard", ending: endingFor(loop, error) } };
}

function endingFor({ signal }: Loop, error: unknown): Ending {
  const cause: unknown = signal.aborted ? signal.reason : error;
  return cause instanceof Halt ? cause.ending : { status: "paused", reason: messageOf(cause) };
}
