// The file from which the mod draws its line above the prompt.

import { orUndefined } from "../../common/errors.ts";
import { remove, writeAtomic } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { showMoment } from "../../common/units.ts";
import { capOf } from "../../rules/budget.ts";
import { beginsFresh } from "../../rules/drivers.ts";
import type { Run } from "../../state/run.ts";
import type { Loop } from "../../store/loop.ts";
import { showClimb } from "../../work/score/words.ts";
import type { LiveLine, ModReport } from "./mod/link.ts";

/** Set once this hook has changed what the line says. Another that only looks must not wipe a busy one's step. */
let finish: (() => void) | undefined;

/** What the mod of this session has told us, if it has one. Another session's may have been inherited. */
export function modOf(session: string): ModReport | undefined {
  const report = orUndefined(() => JSON.parse(process.env.RALPH_MOD ?? "") as ModReport);
  return report?.session === session ? report : undefined;
}

/** Keeps the line up to date for as long as the hook runs. */
export function followForLine(loop: Loop, session: string): void {
  const path = modOf(session)?.line;
  if (!path) return;
  let step: LiveLine["step"];
  const write = (isOver = false) => {
    const isRunning = loop.run.status === "running" && loop.run.session === session;
    const line = isRunning && JSON.stringify(lineOf(loop.run, isOver ? undefined : step));
    orUndefined(() => (line ? writeAtomic(path, line, { durable: false }) : remove(path)));
  };
  loop.onActivity = ({ type, text }) => {
    if (type !== "step") return;
    step = { text: oneLine(text, 90), since: Date.now() };
    finish = () => write(true);
    write();
  };
  loop.journal.listeners.push((event) => {
    const isAside = ["steered", "notice"].includes(event.type) || (event.type === "host" && "spokenIn" in event.memory);
    if (!isAside) finish = () => write(true);
    if (event.type === "waiting" || event.type === "ended") write();
  });
}

/** Call as the hook ends. */
export function finishLine(): void {
  finish?.();
}

export function clearLine(session: string): void {
  const path = modOf(session)?.line;
  if (path) orUndefined(() => remove(path));
}

function lineOf(run: Run, step: LiveLine["step"]): LiveLine {
  const { iteration, plan, lanes, waiting, host, cost = 0 } = run;
  const cap = capOf(run);
  const story = lanes[""]?.story;
  const where = [
    iteration ? `iteration ${iteration}${cap ? ` of ${cap}` : ""}` : "starting",
    plan && story && `${oneLine(story.id, 30)} (${plan.passed} of ${plan.total} passed)`,
  ];
  const until = waiting?.until ? ` until ${showMoment(waiting.until)}` : "";
  return {
    where: where.filter(Boolean).join(" · "),
    step: waiting ? { text: `waiting${until}: ${oneLine(waiting.reason, 60)}`, since: Date.parse(waiting.at) } : step,
    result: lastResult(run),
    costOffset: host.usd === undefined ? undefined : cost - host.usd,
    isWaiting: !!waiting || !!host.due,
    due: host.due === "ready" ? { rewindTo: beginsFresh(run) ? host.heading : undefined } : undefined,
  };
}

export function lastResult({ climb, gates }: Run): string | undefined {
  if (climb) return showClimb(climb);
  const result = gates.find(({ ok }) => !ok) ?? gates.find(({ kind }) => kind !== "commit" && kind !== "protect");
  return result && `${result.ok ? "✓" : "✗"} ${oneLine(`${result.name}: ${result.summary}`, 60)}`;
}
