import { setTimeout as sleep } from "node:timers/promises";
import { plain } from "../common/text.ts";
import { showClock } from "../common/units.ts";
import { noteIfLanded } from "../delivery/landed.ts";
import { isAlive } from "../process/owner.ts";
import type { Event } from "../state/events.ts";
import { showDoubt } from "../state/proof.ts";
import { lastActiveAt } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { isAwaitingCi, isDriven, runsAround, unrecordedEnding } from "../store/runs.ts";
import { isLongName } from "../views/check-name.ts";
import { describe, laneLabel, quoted, TONES } from "../views/events.ts";
import { joinLines } from "../views/line.ts";
import { paint } from "../views/paint.ts";
import { shownRuns, statusJson, statusLine, statusOf } from "../views/status.ts";
import { type Action, requireRun } from "./command.ts";
import { print, printJson, screen } from "./terminal.ts";

export const status: Action = async ({ dir, flags }) => {
  if (!flags.line) for (const loop of shownRuns(dir, flags.run)) await noteIfLanded(loop);
  if (flags.json) return printJson(statusJson(dir, flags.run), 2);
  const lines = () => (flags.line ? [statusLine(dir, flags.run)].filter(Boolean) : statusOf(dir, "runner", flags.run));
  if (!flags.watch) return print(...lines());
  for (let shown = ""; ; await sleep(500)) {
    const runs = runsAround(dir).filter(({ run }) => run.id === (flags.run ?? run.id));
    const live = runs.some(hasMoreToSay);
    // When piped, a new block comes with each event, not with each tick of the clock.
    const state = screen.fancy ? joinLines(lines()) : `${live} ${runs.map(({ run }) => run.at)}`;
    if (state !== shown && screen.fancy) screen.write("\x1b[H\x1b[J");
    if (state !== shown) print(...lines());
    shown = state;
    if (!live || process.stdout.destroyed) return;
  }
};

export const log: Action = async (invocation) => {
  const loop = requireRun(invocation);
  const named = new Set<string>();
  let day: string | undefined;
  const show = (event: Event) => {
    if (invocation.flags.json) return printJson(event);
    const label = `${showClock(event.at)} ${laneLabel(event.lane)}`;
    const texts = [...describe(event), ...detailsOf(event, named)].flatMap((text) => text.split("\n"));
    if (!texts.length) return;
    const today = new Date(event.at).toDateString();
    if (day && day !== today) print(today);
    day = today;
    for (const text of texts)
      screen.write(`${plain(label)}${paint({ text, tone: TONES[event.type] }, screen.fancy)}\n`);
  };
  loop.journal.replay(show);
  while (invocation.flags.follow && hasMoreToSay(loop) && !process.stdout.destroyed) {
    await sleep(200);
    loop.journal.refresh();
  }
  // A run that was killed could not say so.
  loop.journal.refresh();
  const missed = !invocation.flags.json && loop.run.status === "running" ? unrecordedEnding(loop) : undefined;
  if (missed?.late) show({ type: "ended", ...missed, at: new Date(lastActiveAt(loop)).toISOString() });
};

/** What only the log has room for. `named` are the long checks that it has given whole. */
function detailsOf(event: Event, named: Set<string>): string[] {
  if (event.type === "score-failed") return [quoted(event.output)];
  if (event.type === "proof") return event.doubts.map((doubt) => `Doubt: ${showDoubt(doubt)}`);
  if (event.type !== "gate") return [];
  const isNew = isLongName(event.name) && !named.has(event.name);
  named.add(event.name);
  const output = event.kind === "commit" && event.detail && !event.summary.includes(event.detail) && event.detail;
  return [...(isNew ? [`That check in full:\n${quoted(event.name)}`] : []), ...(output ? [quoted(output)] : [])];
}

/** The pull request and its checks come after the ending. */
function hasMoreToSay(loop: Loop): boolean {
  const { settings, published, owner } = loop.run;
  const isPublishing = !!settings.pr && !published && loop.driver.staysAlive && !!owner && isAlive(owner);
  return isDriven(loop) || isAwaitingCi(loop) || isPublishing;
}
