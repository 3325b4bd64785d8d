import { oneLine } from "../../common/text.ts";
import { end, recordMissedEnding } from "../../engine/end.ts";
import { keepsStateFile } from "../../state/events.ts";
import { currentStatus, isDriven, runsAround, withoutStateFile } from "../../store/runs.ts";
import { endingFor, failureIn } from "./failure.ts";
import type { Answer } from "./protocol.ts";
import { type Call, ESCAPED, endingMessage, recordUsage, sessionLoop } from "./session.ts";
import { isTaskNotification, readSession } from "./transcript.ts";

/** Esc fires no hook. It shows as a new turn that neither we nor the host asked for. */
export async function onPrompt(call: Call): Promise<Answer> {
  const { prompt_id: turn, prompt = "", transcript_path } = call.payload;
  const loop = sessionLoop(call);
  if (!loop) return {};
  const { status, host, waiting } = loop.run;
  const ours = /^\/(ralph:)?(ralph-|cancel-ralph)/.test(prompt);
  if (host.untold) {
    loop.record({ type: "host", memory: { untold: false } });
    return ours ? {} : { systemMessage: endingMessage(loop) };
  }
  if (status !== "running" || (turn && turn === host.turn)) return {};
  if (isTaskNotification(prompt) || waiting) {
    if (!ours) loop.record({ type: "host", memory: { turn: turn ?? "unknown" } });
    return {};
  }
  const reading = readSession(transcript_path, host.cursors);
  if (!(turn && host.turn) && !reading.interrupted) return {};
  await end(loop, { ...ESCAPED, lastActive: reading.lastActive });
  recordUsage(loop, reading);
  return ours ? {} : { systemMessage: endingMessage(loop) };
}

export async function onSessionEnd(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (loop?.run.status !== "running") return {};
  const reason = call.payload.reason === "clear" ? "the session was cleared" : "the session ended";
  // A headless session exits on an API error before the hook for that has run.
  const reading = readSession(call.payload.transcript_path, loop.run.host.cursors);
  const failed = reading.error ? endingFor(failureIn(reading.reply, reading.error)) : undefined;
  const ending =
    currentStatus(loop).status === "cancelled"
      ? withoutStateFile(loop)
      : (failed ?? { status: "paused" as const, reason });
  await end(loop, { ...ending, late: true, lastActive: reading.lastActive });
  recordUsage(loop, reading);
  return {};
}

/** A new session hears of loops that wait for a person. Live ones are left alone. */
export async function onSessionStart({ dir, payload }: Call): Promise<Answer> {
  if (payload.source === "compact") return {};
  const lines: string[] = [];
  for (const loop of runsAround(dir).filter((each) => each.home === dir && keepsStateFile(each.run.status))) {
    if (!loop.driver.staysAlive && !isDriven(loop)) await recordMissedEnding(loop);
    const { status, reason } = currentStatus(loop);
    const { id, iteration, task, owner } = loop.run;
    const unsure = status === "running" && !owner;
    if (!unsure && (status === "running" || !keepsStateFile(status))) continue;
    const why = unsure ? "unless its session is still open" : `${status}: ${oneLine(reason, 100)}`;
    lines.push(
      `A Ralph loop is waiting at iteration ${iteration} (${why}): "${oneLine(task, 60)}". Type /ralph-resume --run ${id} to go on, or /cancel-ralph --run ${id}.`,
    );
  }
  return lines.length ? { systemMessage: lines.slice(0, 3).join("\n") } : {};
}
