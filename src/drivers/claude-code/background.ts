import { setTimeout as sleep } from "node:timers/promises";
import { codeSpan, fenced, oneLine } from "../../common/text.ts";
import { milliseconds } from "../../common/units.ts";
import type { Instructions } from "../../engine/begin-iteration.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { left } from "../../rules/budget.ts";
import { isIdle } from "../../rules/endings.ts";
import { findPromises } from "../../rules/tags.ts";
import type { Ending } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { CANCELLED } from "../../store/runs.ts";
import { ownState } from "../../store/state-file.ts";
import { changedBetween, takeSnapshot } from "../../workspace/checkpoints/take.ts";
import type { BackgroundTask, Payload } from "./protocol.ts";
import { hasQueued, recordUsage, sameIteration } from "./session.ts";
import type { Reading } from "./transcript.ts";
import { isTaskNotification, readSession } from "./transcript.ts";

// An agent that starts a long build in the background and stops is waiting, and has not finished its iteration.

const POLL_MS = 250;

export function runningTasks({ background_tasks = [] }: Payload, type: "shell" | "subagent"): BackgroundTask[] {
  return background_tasks.filter(
    (task) => task.type === type && !/^(completed|failed|killed)$/.test(task.status ?? ""),
  );
}

/** The loop's own shells that still run and have not been waited for, each with the iteration that began it. */
export function pendingShells(loop: Loop, payload: Payload, reading: Reading): Record<string, number> {
  const { run } = loop;
  const { lane } = loop.main;
  const begun = { ...run.host.shells, ...Object.fromEntries(reading.shells.map((id) => [id, lane.iteration])) };
  const running = runningTasks(payload, "shell").map(({ id }) => id);
  return Object.fromEntries(Object.entries(begun).filter(([id]) => running.includes(id)));
}

/** The shells that a turn is waiting for: it claimed nothing, and changed no file. */
export async function awaitedShells(loop: Loop, payload: Payload, reading: Reading): Promise<BackgroundTask[]> {
  const { lane } = loop.main;
  const { run } = loop;
  // An agent may edit and then start its build. Its next turn does nothing at all.
  const earliest = lane.iteration - (isIdle(lane, reading, false) ? 1 : 0);
  const shells = runningTasks(payload, "shell").filter(({ id = "" }) => (run.host.shells?.[id] ?? -1) >= earliest);
  if (!shells.length || findPromises(reading.reply).some((tag) => tag.meant)) return [];
  return changedBetween(lane.before, await takeSnapshot(loop.main)) ? [] : shells;
}

/** Waits until one of them ends, the time is up or the user types something. The iteration then goes on. */
export async function waitForShells(
  loop: Loop,
  shells: BackgroundTask[],
  { transcript_path: path }: Payload,
  reading: Reading,
  answerQueued: (reading: Reading) => void,
): Promise<Instructions | Ending> {
  const commands = shells.map(({ command = "a shell" }) => codeSpan(oneLine(command, 80))).join(", ");
  const timeout = milliseconds(loop.settings.verify_timeout ?? DEFAULTS.verifyTimeout) || Number.POSITIVE_INFINITY;
  const until = Date.now() + Math.min(timeout, left(loop.run, "max_time", Date.now()));
  loop.record({ type: "waiting", reason: `the agent's background job is running: ${commands}` });

  const isOver = ({ id }: BackgroundTask, text: string) => isTaskNotification(text) && text.includes(`>${id}<`);
  const endsWait = (text: string) => !isTaskNotification(text) || shells.some((shell) => isOver(shell, text));
  let latest = reading;
  while (!latest.queue.some(endsWait) && Date.now() < until && ownState(loop)?.state?.fields.active !== false) {
    await sleep(POLL_MS);
    loop.signal.throwIfAborted();
    latest = readSession(path, loop.run.host.cursors);
  }
  if (hasQueued(latest, "cancel-ralph")) return CANCELLED;
  if (latest !== reading) answerQueued(latest);

  const isLate = Date.now() >= until;
  const waited = shells.filter((shell) => isLate || latest.queue.some((text) => isOver(shell, text)));
  const rest = Object.entries(loop.run.host.shells ?? {}).filter(([id]) => !waited.some((shell) => shell.id === id));
  recordUsage(loop, latest, { turn: loop.run.host.turn ?? "unknown", shells: Object.fromEntries(rest) });

  // The host itself hands a notification over only with the next tool call.
  const ended = latest.queue.filter((text) => shells.some((shell) => isOver(shell, text)));
  const news = ended.length
    ? `A background job of yours has ended:\n${fenced(ended.join("\n"))}`
    : `Still running in the background: ${commands}.${isLate ? " The loop will not wait for that again." : ""}`;
  return sameIteration(loop, news);
}
