import { InputError } from "../common/errors.ts";
import * as control from "../engine/control.ts";
import { adopt } from "../engine/start.ts";
import { isCiOpen } from "../state/ci.ts";
import { keepsStateFile } from "../state/events.ts";
import { findRunOrStateFile } from "../store/find.ts";
import type { Loop } from "../store/loop.ts";
import { officialPlugin } from "../store/official.ts";
import { currentStatus, isDriven } from "../store/runs.ts";
import { isBashFile, ownersIn } from "../store/state-format.ts";
import { describe } from "../views/events.ts";
import { summary } from "../views/summary.ts";
import { type Action, type Invocation, requireRun } from "./command.ts";
import { print } from "./terminal.ts";

export const cancel: Action = async (invocation) => {
  const loop = await target(invocation);
  const working = !loop.driver.staysAlive && !!loop.run.owner && isDriven(loop);
  if (!keepsStateFile(isCiOpen(loop.run) ? currentStatus(loop).status : loop.run.status))
    return print(`Run ${loop.run.id} has already ended (${loop.run.status}).`);
  const undone: string[] = [];
  loop.journal.listeners.push((event) => event.type === "restored" && undone.push(...describe(event)));
  await control.cancel(loop);
  print(
    ...undone,
    ...summary(loop, "runner"),
    ...(working ? ["The agent will finish its present turn; Esc in its session stops it now."] : []),
  );
};

export const pause: Action = async (invocation) => {
  const loop = await target(invocation);
  await control.pause(loop);
  print(
    `Run ${loop.run.id} ${isDriven(loop) ? "pauses when its present iteration ends" : "is paused"}. To go on: ralph resume`,
  );
};

export const steer: Action = async (invocation) => {
  const loop = await target(invocation);
  control.addNote(loop, invocation.words.join(" "));
  print(`Noted. Run ${loop.run.id} gets it ${isDriven(loop) ? "from its next iteration on" : "when you resume it"}.`);
};

/** The chosen run; or, if none is going, a loop that the bash plugin began for a session. */
async function target(invocation: Invocation): Promise<Loop> {
  const { dir, flags } = invocation;
  const { loop, unowned } = findRunOrStateFile(dir, { id: flags.run });
  if (!unowned) return loop ?? requireRun(invocation);
  const { path, found } = unowned;
  const { session } = ownersIn(found.text);
  if (found.state && session && isBashFile(found.text) && !officialPlugin(dir))
    return adopt(dir, path, found.state, { mode: "session", session });
  throw new InputError(`${path} belongs to no run here. Delete it, or adopt it with: ralph resume`);
}
