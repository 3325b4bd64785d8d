// What the mod asks of the hook.

import { InputError } from "../../common/errors.ts";
import { plain } from "../../common/text.ts";
import { addNote, cancel } from "../../engine/control.ts";
import { keepsStateFile } from "../../state/events.ts";
import { joinLines } from "../../views/line.ts";
import { statusOf } from "../../views/status.ts";
import { summary } from "../../views/summary.ts";
import { takePrompt } from "./fresh.ts";
import { clearLine } from "./live-line.ts";
import type { ModAnswer } from "./mod/link.ts";
import type { Answer } from "./protocol.ts";
import { type Call, sessionLoop } from "./session.ts";

export async function onModRequest(call: Call): Promise<Answer> {
  const loop = call.payload.action === "take" ? sessionLoop(call) : undefined;
  if (call.payload.action === "take" && !loop) clearLine(call.payload.session_id);
  const answer = call.payload.action === "take" ? await (loop && takePrompt(loop)) : await runCommand(call);
  return { mod: { ...answer, text: answer?.text && plain(answer.text) } };
}

/** /ralph, which the mod runs in mid-turn too. */
async function runCommand(call: Call): Promise<ModAnswer> {
  const [, word = "", rest = ""] = /^\s*(\S*)\s*([\s\S]*)/.exec(call.payload.command_args ?? "") ?? [];
  const loop = sessionLoop(call);
  const isAlone = !rest.trim();
  if (!word || (word === "status" && isAlone)) return { text: joinLines(statusOf(call.dir, "session", loop?.run.id)) };
  const isStop = ["stop", "cancel"].includes(word) && isAlone;
  if (!isStop && word !== "note")
    throw new InputError('Type /ralph, /ralph note TEXT or /ralph stop. To start a loop: /ralph-loop "your task"');
  if (!loop || (!isStop && !keepsStateFile(loop.run.status)))
    throw new InputError("This session has no loop. /ralph lists the others.");
  if (!isStop) {
    if (isAlone) throw new InputError("There is no note. Type, for example: /ralph note Use the existing logger");
    addNote(loop, rest.trim());
    return { text: "Noted. The agent gets it from its next iteration on." };
  }
  // Another terminal may have cancelled it, with the turn still going.
  const abort = loop.run.status === "running" || loop.run.status === "cancelled";
  await cancel(loop);
  clearLine(call.payload.session_id);
  // The session keeps its pointer, so that the hook can stop what would wake the agent.
  const jobs = "A command that the agent was running may go on in the background. /tasks lists those.";
  return { text: joinLines([...summary(loop, "session"), ...(abort ? [jobs] : [])]), abort };
}
