import { setTimeout as sleep } from "node:timers/promises";
import { codeSpan, fenced, firstFew, oneLine } from "../../common/text.ts";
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

// An agent that starts a long build, a monitor or a workflow and stops is waiting, and has not finished its iteration.

const POLL_MS = 250;
/** In place of the iteration that began a task, once it has been waited for. */
const WAITED_FOR = -1;

export function runningTasks({ background_tasks = [] }: Payload): BackgroundTask[] {
  return background_tasks.filter(({ status = "" }) => !/^(completed|failed|killed)$/.test(status));
}

/** The loop's own tasks that still run, each with the iteration that began it. */
export function pendingTasks(loop: Loop, payload: Payload, reading: Reading): Record<string, number> {
  const known = new Map(Object.entries(loop.run.host.shells ?? {}));
  // A shell from before the loop is a dev server, most likely. Of other kinds, the transcript does not tell who began them.
  const isOwn = ({ id = "", type }: BackgroundTask) => known.has(id) || type !== "shell" || reading.shells.includes(id);
  const own = runningTasks(payload).filter((task) => task.type !== "subagent" && isOwn(task));
  return Object.fromEntries(own.map(({ id = "" }) => [id, known.get(id) ?? loop.main.lane.iteration]));
}

/** The tasks that a turn is waiting for: it claimed nothing, and changed no file. */
export async function awaitedTasks(loop: Loop, payload: Payload, reading: Reading): Promise<BackgroundTask[]> {
  const { lane } = loop.main;
  const { shells: begun = {} } = loop.run.host;
  // An agent may edit and then start its build. Its next turn does nothing at all.
  const earliest = lane.iteration - (isIdle(lane, reading, false) ? 1 : 0);
  const tasks = runningTasks(payload).filter(({ id = "" }) => (begun[id] ?? WAITED_FOR) >= earliest);
  if (!tasks.length || findPromises(reading.reply).some((tag) => tag.meant)) return [];
  return changedBetween(lane.before, await takeSnapshot(loop.main)) ? [] : tasks;
}

/** Waits until one of them has news, the time is up or the user types something. The iteration then goes on. */
export async function waitForTasks(
  loop: Loop,
  tasks: BackgroundTask[],
  { transcript_path: path }: Payload,
  reading: Reading,
  answerQueued: (reading: Reading) => void,
): Promise<Instructions | Ending> {
  const names = namesOf(tasks);
  const timeout = milliseconds(loop.settings.verify_timeout ?? DEFAULTS.verifyTimeout) || Number.POSITIVE_INFINITY;
  // A monitor may report for ever, so the time is for the whole iteration.
  const until = Date.now() + Math.min(timeout - waitedSoFar(loop), left(loop.run, "max_time", Date.now()));
  const began = Date.now();
  loop.record({ type: "waiting", reason: `the agent's background job is running: ${names}` });

  const isAbout = ({ id }: BackgroundTask, text: string) => isTaskNotification(text) && text.includes(`>${id}<`);
  const isNews = (text: string) => tasks.some((task) => isAbout(task, text));
  const endsWait = (text: string) => !isTaskNotification(text) || isNews(text);
  let latest = reading;
  while (!latest.queue.some(endsWait) && Date.now() < until && ownState(loop)?.state?.fields.active !== false) {
    await sleep(POLL_MS);
    loop.signal.throwIfAborted();
    latest = readSession(path, loop.run.host.cursors);
  }
  if (hasQueued(latest, "cancel-ralph")) return CANCELLED;
  if (latest !== reading) answerQueued(latest);

  const isLate = Date.now() >= until;
  const hasEnded = (task: BackgroundTask) =>
    latest.queue.some((text) => isAbout(task, text) && !text.includes("<event>"));
  const waited = tasks.filter((task) => isLate || hasEnded(task)).map(({ id = "" }) => [id, WAITED_FOR]);
  recordUsage(loop, latest, {
    turn: loop.run.host.turn ?? "unknown",
    shells: { ...loop.run.host.shells, ...Object.fromEntries(waited) },
    waited: {
      iteration: loop.run.iteration,
      ms: isLate || tasks.some(hasEnded) ? 0 : waitedSoFar(loop) + Date.now() - began,
    },
  });

  // The host itself hands a notification over only with the next tool call.
  const told = latest.queue.filter(isNews);
  const news = told.length
    ? `A background job of yours has ${tasks.some(hasEnded) ? "ended" : "reported"}:\n${fenced(told.join("\n"))}`
    : `Still running in the background: ${names}.${isLate ? " The loop will not wait for that again." : ""}`;
  // With no mod, a message would wait for the agent's next tool call.
  const typed = loop.run.hasMod ? [] : latest.queue.filter((text) => /^[^/!]/.test(text) && !isTaskNotification(text));
  return sameIteration(loop, [news, ...typed.map((text) => `The user has typed:\n${fenced(text)}`)].join("\n\n"));
}

export function namesOf(tasks: BackgroundTask[]): string {
  const names = tasks.map(({ command, description, type = "a task" }) =>
    codeSpan(oneLine(command ?? description ?? type, 80)),
  );
  return firstFew(names, 5).join(", ");
}

function waitedSoFar({ run }: Loop): number {
  return run.host.waited?.iteration === run.iteration ? run.host.waited.ms : 0;
}
