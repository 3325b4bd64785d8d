import { spawn } from "node:child_process";
import { remove } from "../../common/files.ts";
import { KB } from "../../common/limits.ts";
import { clip, oneLine } from "../../common/text.ts";
import { end, recordMissedEnding } from "../../engine/end.ts";
import { notify } from "../../engine/notify.ts";
import { beginsFresh } from "../../rules/drivers.ts";
import { isInterrupted, keepsStateFile } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { sessionPointer } from "../../store/places.ts";
import { currentStatus, isDriven, isLive, runsAround, unrecordedEnding, withoutStateFile } from "../../store/runs.ts";
import { endingFor, failureIn } from "./failure.ts";
import { headingOf } from "./fresh.ts";
import { HEADING_START } from "./mod/link.ts";
import type { Answer, Payload } from "./protocol.ts";
import { isFromHost, NOTIFY_EVENT } from "./protocol.ts";
import { type Call, ESCAPED, endingMessage, recordUsage, sessionLoop } from "./session.ts";
import { readSession } from "./transcript.ts";

const FROM_MOD = new RegExp(String.raw`^${HEADING_START}\d+ of run \w{4}\n`);
const LONGEST_MESSAGE = 32 * KB;

/** Esc fires no hook. It shows as a new turn that neither we nor the host asked for. */
export async function onPrompt(call: Call): Promise<Answer> {
  const { prompt_id: turn, prompt = "", transcript_path } = call.payload;
  const loop = sessionLoop(call);
  if (FROM_MOD.test(prompt)) return admit(loop, call.payload);
  if (!loop) return {};
  const { status, host, waiting } = loop.run;
  const ours = /^\/(ralph:)?(ralph-|cancel-ralph)/.test(prompt);
  const isOfTurn = !!turn && turn === host.turn;
  const isHosts = isFromHost(call.payload);
  if (status === "cancelled" && isHosts)
    return {
      decision: "block",
      reason: "Ralph's loop is cancelled, so the agent was not woken. Type a message to go on.",
    };
  if (status === "cancelled" && loop.run.hasMod && !isOfTurn) remove(sessionPointer(loop.store, loop.run.session));
  const isBetweenTurns = !!host.due && isLive(loop);
  if (!prompt.startsWith("/") && !isHosts && prompt.trim())
    hear(loop, prompt, status === "running" && (isOfTurn || isBetweenTurns || !!waiting));
  if (host.untold) {
    loop.record({ type: "host", memory: { untold: false } });
    return ours ? {} : { systemMessage: endingMessage(loop) };
  }
  if (status !== "running" || isOfTurn) return {};
  if (isHosts || waiting || isBetweenTurns) {
    if (!ours) loop.record({ type: "host", memory: { turn: turn ?? "unknown", due: host.due && "held" } });
    return {};
  }
  const reading = readSession(transcript_path, host.cursors);
  if (!(turn && host.turn) && !reading.interrupted) return {};
  await end(loop, { ...((host.due && unrecordedEnding(loop)) || ESCAPED), lastActive: reading.lastActive });
  recordUsage(loop, reading);
  return ours ? {} : { systemMessage: endingMessage(loop) };
}

/** A prompt of the mod's begins its iteration, unless the loop has stopped or gone on since it was taken. */
function admit(loop: Loop | undefined, { prompt = "", prompt_id: turn = "unknown" }: Payload): Answer {
  const heading = loop && headingOf(loop.run);
  if (!heading || loop.run.status !== "running" || !loop.run.host.due || !prompt.startsWith(heading))
    return { decision: "block", reason: "Ralph's loop has stopped, so this prompt was not sent." };
  loop.record({ type: "host", memory: { turn, heading, due: false, blocks: 0 } });
  return {};
}

/** What the user says wins over the task. A rewind would take it away, so then it is a note, or nothing is rewound. */
function hear(loop: Loop, message: string, isDuringLoop: boolean): void {
  const isNote = isDuringLoop && beginsFresh(loop.run);
  if (isNote) loop.record({ type: "steered", note: clip(message.trim(), LONGEST_MESSAGE) });
  else loop.record({ type: "host", memory: { spokenIn: loop.run.session, heading: "" } });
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
  await end(loop, { ...ending, late: true, lastActive: reading.lastActive }, async () => notifyApart(call));
  recordUsage(loop, reading);
  return {};
}

/** The host kills a plugin's hook 1.5 s after a session ends, whatever its timeout. So another process runs --notify. */
function notifyApart(call: Call): void {
  if (!sessionLoop(call)?.settings.notify) return;
  const { payload, dir } = call;
  const env = { ...process.env, CLAUDE_PROJECT_DIR: dir };
  const child = spawn(process.execPath, process.argv.slice(1), {
    env,
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.stdin.end(JSON.stringify({ hook_event_name: NOTIFY_EVENT, session_id: payload.session_id }));
  child.unref();
}

export async function onNotify(call: Call): Promise<Answer> {
  const loop = sessionLoop(call);
  if (loop) await notify(loop, loop.run.status, loop.run.reason);
  return {};
}

/** A new session hears of loops that wait for a person. Live ones are left alone. */
export async function onSessionStart({ dir, payload }: Call): Promise<Answer> {
  if (payload.source === "compact") return {};
  const lines: string[] = [];
  for (const loop of runsAround(dir).filter((each) => each.home === dir && keepsStateFile(each.run.status))) {
    if (!loop.driver.staysAlive && !isDriven(loop)) await recordMissedEnding(loop);
    const current = currentStatus(loop);
    const { status, reason } = current;
    const { id, iteration, task, owner } = loop.run;
    const unsure = status === "running" && !owner;
    if (!unsure && (status === "running" || !keepsStateFile(status))) continue;
    const why = unsure
      ? "unless its session is still open"
      : `${isInterrupted(current) ? "interrupted" : status}: ${oneLine(reason, 100)}`;
    lines.push(
      `A Ralph loop is waiting at iteration ${iteration} (${why}): "${oneLine(task, 60)}". Type /ralph-resume --run ${id} to go on, or /cancel-ralph --run ${id}.`,
    );
  }
  return lines.length ? { systemMessage: lines.slice(0, 3).join("\n") } : {};
}
