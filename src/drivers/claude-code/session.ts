import { readIfThere, remove } from "../../common/files.ts";
import { clip } from "../../common/text.ts";
import type { Instructions } from "../../engine/begin-iteration.ts";
import { sentPath } from "../../engine/begin-iteration.ts";
import { withEditedState } from "../../gates/edits.ts";
import { ownerOf } from "../../process/owner.ts";
import type { Ending, HostMemory } from "../../state/events.ts";
import { BY_ESC, type Driver, keepsStateFile } from "../../state/events.ts";
import { Loop } from "../../store/loop.ts";
import { runFolderOf, sessionPointer } from "../../store/places.ts";
import { describe } from "../../views/events.ts";
import { joinLines } from "../../views/line.ts";
import { summary } from "../../views/summary.ts";
import { clearLine, followForLine, modOf } from "./live-line.ts";
import type { Payload } from "./protocol.ts";
import { cursorsAtEnd, type Reading } from "./transcript.ts";

export const ESCAPED: Ending = { status: "paused", reason: BY_ESC, late: true };

/** One call of the hook. */
export interface Call {
  payload: Payload;
  /** The project's folder, which does not follow the agent's cd. */
  dir: string;
}

export function driverOf({ session_id }: Payload): Driver {
  const pid = Number(process.env.CLAUDE_PID);
  const hasMod = !!modOf(session_id) || undefined;
  return { mode: "session", session: session_id, owner: pid ? ownerOf(pid) : undefined, hasMod };
}

/** This session's run, unless another driver has taken it over. */
export function sessionLoop({ payload, dir }: Call): Loop | undefined {
  const folder = runFolderOf(dir, payload.session_id);
  const loop = folder ? Loop.open(folder) : undefined;
  if (loop?.run.session === payload.session_id) {
    followForLine(loop, payload.session_id);
    return loop;
  }
  if (loop) remove(sessionPointer(loop.store, payload.session_id));
  clearLine(payload.session_id);
  return undefined;
}

/** From here on, the transcript is this loop's work. */
export function followTranscript(loop: Loop, { session_id, prompt_id, transcript_path }: Payload): void {
  loop.record({
    type: "host",
    memory: {
      turn: prompt_id,
      transcript: transcript_path,
      blocks: 0,
      untold: false,
      shells: {},
      jobs: "",
      callsBack: 0,
      due: false,
      usd: modOf(session_id)?.usd,
      cursors: cursorsAtEnd(transcript_path),
    },
  });
}

/** Returns what the session has cost since the last time, if the mod tells. */
export function recordUsage(loop: Loop, { tokens, cursors }: Reading, memory: HostMemory = {}): number | undefined {
  const usd = modOf(loop.run.session)?.usd;
  const cost = usd !== undefined && usd > (loop.run.host.usd ?? usd) ? usd - (loop.run.host.usd ?? usd) : undefined;
  loop.record({ type: "host", memory: { ...memory, cursors, usd } });
  if (tokens || cost) loop.record({ type: "spent", tokens, cost });
  return cost;
}

/** Whether the user has typed one of our commands, which the host holds back until the loop ends. */
export function hasQueued({ queue }: Reading, command: string): boolean {
  return queue.some((typed) => new RegExp(`^\\s*/(ralph:)?${command}\\b`).test(typed));
}

/** Collects what happens to a loop from now on, in words for the user. */
export function narrate(loop: Loop): string[] {
  const lines: string[] = [];
  loop.journal.listeners.push((event) => {
    const isTold =
      event.type === "resumed" ? event.followUp || event.recheck : !["ended", "replied"].includes(event.type);
    if (isTold) lines.push(...describe(event));
  });
  return lines;
}

/** The ending in words. Once a final one is told, the session needs its pointer no more. */
export function endingMessage(loop: Loop, told: string[] = []): string {
  clearLine(loop.run.session);
  if (!keepsStateFile(loop.run.status)) remove(sessionPointer(loop.store, loop.run.session));
  // Esc ends the hook, and the host shows nothing of its answer.
  else if (loop.signal.aborted) loop.record({ type: "host", memory: { untold: true } });
  return joinLines([...told, ...summary(loop, "session")]);
}

/** Sends the agent back to the iteration that it is in, with some news. */
export function sameIteration(loop: Loop, news: string): Promise<Instructions | Ending> {
  const prompt = `${news}\n\nGo on with the task.\n\n${readIfThere(sentPath(loop.main)) ?? ""}`;
  return withEditedState(loop.main, () => ({ prompt, isSameIteration: true }));
}

/** A prompt that the host would cut is pointed to instead. */
export function within(limit: number, prompt: string, loop: Loop): string {
  if (prompt.length <= limit) return prompt;
  const pointer = `This prompt is too long to arrive whole. Before anything else, read all of it in ${sentPath(loop.main)}\n\n`;
  return pointer + clip(prompt, limit - pointer.length - 50);
}
