// The Stop hook may save the next prompt and let the turn end. The mod then submits it, after a rewind under
// --reinject fresh.

import { readIfThere } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { beginIteration, sentPath } from "../../engine/begin-iteration.ts";
import { supervise } from "../../engine/supervise.ts";
import { withEditedState } from "../../gates/edits.ts";
import { beginsFresh } from "../../rules/drivers.ts";
import { withoutPromises } from "../../state/reply.ts";
import type { Run } from "../../state/run.ts";
import type { Loop } from "../../store/loop.ts";
import { lastResult } from "./live-line.ts";
import { HEADING_START, type ModAnswer } from "./mod/link.ts";
import { ESCAPED, endingMessage } from "./session.ts";
import { readSession } from "./transcript.ts";

/** A rewind must leave one row, so the command's own turn is no iteration. */
export const ACKNOWLEDGE =
  "The loop gives you each iteration as a message of its own, and the first comes next. So do nothing yet: call no tool, and reply only: Ready.";

export function headingOf({ id, iteration }: Run): string {
  return `${HEADING_START}${iteration} of run ${id}\n`;
}

/** The mod asks for the prompt that is due. A cancel, a pause or a note may have come since that was saved. */
export async function takePrompt(loop: Loop): Promise<ModAnswer> {
  const { host, status } = loop.run;
  if (status !== "running" || host.due !== "ready") return status === "running" ? {} : { text: endingMessage(loop) };
  const text = earlierIteration(loop.run);
  const work = await supervise(loop, async () => {
    if (readSession(host.transcript, host.cursors).interrupted) return ESCAPED;
    const saved = readIfThere(sentPath(loop.main)) ?? "";
    return loop.main.lane.hasNewNote
      ? beginIteration(loop.main)
      : withEditedState(loop.main, () => ({ prompt: saved }));
  });
  if (!work) return { text: endingMessage(loop) };
  loop.record({ type: "host", memory: { due: "held" } });
  return { text, prompt: `${headingOf(loop.run)}\n${work.prompt}` };
}

/** The line that stays on the screen for the iteration that has been rewound. */
function earlierIteration(run: Run): string | undefined {
  const { reply } = run.lanes[""] ?? {};
  if (!beginsFresh(run) || !run.host.heading || !reply || reply.iteration === run.iteration) return undefined;
  const parts = [`Iteration ${reply.iteration}`, lastResult(run), oneLine(withoutPromises(reply.words), 100)];
  return parts.filter(Boolean).join(" · ");
}
