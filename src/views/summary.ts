import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeSpan, firstFew, oneLine, plain, plural } from "../common/text.ts";
import { showCost, showCount, showDuration, showMoment } from "../common/units.ts";
import { capOf } from "../rules/budget.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { Mode, Status } from "../rules/events.ts";
import { allowFlag } from "../rules/permissions.ts";
import { gradeOf } from "../rules/proof.ts";
import { elapsedAt, type Run } from "../rules/run.ts";
import type { Loop } from "../store/loop.ts";
import { WORKTREES } from "../store/places.ts";
import { currentStatus, isDriven } from "../store/runs.ts";
import { deliveryLines, publicationLines } from "./branch.ts";
import { gateLine, setAsideLine, withheldLine } from "./events.ts";
import type { ViewLine } from "./line.ts";
import { doubtLines, evidenceLines, withGrade } from "./proof.ts";

/** Where a run stands, in a few lines. `reader` decides which commands are suggested. */
export function summary(loop: Loop, reader: Mode): ViewLine[] {
  const { run } = loop;
  const { status, reason } = currentStatus(loop);
  const { waiting } = run;
  const why =
    reason ||
    (waiting && `waiting${waiting.until ? ` until ${showMoment(waiting.until)}` : ""}: ${waiting.reason}`) ||
    oneLine(run.task, 80);
  const tone = status !== "completed" ? "heading" : gradeOf(run) === "doubted" ? "warning" : "good";
  // The grade says what the proof found.
  const results = run.gates.filter(({ kind, ok }) => kind !== "proof" || !ok);
  const failuresFirst = results.toSorted((a, b) => Number(a.ok) - Number(b.ok));
  const facts = [
    ...evidenceLines(run),
    figures(loop).join(" · "),
    ...firstFew(failuresFirst.map(gateLine), 8),
    filesChanged(run),
  ];
  return [
    { text: plain(`Ralph ${run.id} ${status}: ${withGrade(run, why)}`), tone },
    ...facts.filter(Boolean).map(indented),
    ...attention(loop).map((text): ViewLine => ({ text: indented(text), tone: "warning" })),
    ...[...deliveryLines(loop), ...publicationLines(run)].map(indented),
    indented(`Next: ${nextSteps(run, status, reader)}`),
  ];
}

function indented(text: string): string {
  return `  ${plain(text)}`;
}

export function figures(loop: Loop): string[] {
  const { run } = loop;
  const cap = capOf(run);
  return [
    `iteration ${run.iteration}${cap ? ` of ${cap}` : ""}`,
    run.plan && `${run.plan.passed} of ${plural(run.plan.total, "story", "stories")}`,
    showDuration(timeSpent(loop)),
    run.settings.agent_command && !run.tokens ? "tokens unknown" : `${showCount(run.tokens)} tokens`,
    run.cost !== undefined && showCost(run.cost),
  ].filter((figure) => typeof figure === "string");
}

/** The clock runs only while a driver is alive. */
export function timeSpent(loop: Loop): number {
  return isDriven(loop) ? elapsedAt(loop.run, Date.now()) : loop.run.elapsed;
}

export function filesChanged({ changes }: Run): string {
  return changes ? `${plural(changes.files, "file")} changed (+${changes.insertions} −${changes.deletions})` : "";
}

/** What a person should look at, however the run ended. */
export function attention({ run, repo }: Loop): string[] {
  const worktrees = repo && join(repo.top, WORKTREES, run.id);
  const unmerged = run.status !== "running" && worktrees && existsSync(worktrees);
  // A proof has judged those changes, and its doubts say more.
  const judged = run.proof && run.proof.grade !== "unchecked" && run.status === "completed";
  return [
    ...doubtLines(run),
    ...lastGreenLine(run),
    ...firstFew(run.plan?.skipped.map(setAsideLine) ?? [], 20),
    ...(run.plan?.leftOut?.length ? [`Left out of the plan: ${run.plan.leftOut.join("; ")}`] : []),
    ...(run.withheld ? [withheldLine(run.withheld)] : []),
    ...repeatedDenials(run),
    ...(run.raised ?? []).map((change) => `A limit was raised in the state file (${change})`),
    ...(unmerged ? [`Unmerged work is in ${worktrees}`] : []),
    ...(run.flaky ?? []).map((check) => `${codeSpan(oneLine(check, 100))} needed a second try, so it may be flaky`),
    ...(run.baselineMovedAt === undefined ? [] : [movedBaseline(run.baselineMovedAt)]),
    ...(judged ? [] : (run.changes?.tests ?? [])).map((line) => `About the tests: ${line}`),
  ];
}

function lastGreenLine({ status, gates, lanes, first, id }: Run): string[] {
  const green = lanes[""]?.trend?.green;
  const isRed = gates.some(({ kind, ok, lane }) => !ok && !lane && (kind === "verify" || kind === "tests"));
  if (status === "running" || !isRed || green === undefined) return [];
  const when = green ? `after iteration ${green}` : "at the start";
  return [`The checks last passed ${when}${first ? `. To go back there: ralph rollback ${green} --run ${id}` : ""}`];
}

function repeatedDenials({ denials = [], settings: { allow = [], yolo } }: Run): string[] {
  const standing = denials.filter(({ what, count }) => count > 1 && !yolo && !allow.includes(what));
  return standing
    .toSorted((a, b) => b.count - a.count)
    .slice(0, 3)
    .map(({ what, count }) => `The agent was denied ${codeSpan(what)} ${count} times. To let it: ${allowFlag(what)}`);
}

function movedBaseline(iteration: number): string {
  return `The baseline was moved after iteration ${iteration} (--new-baseline), so no gate compared with the files before that`;
}

export function nextSteps(run: Run, status: Status, reader: Mode): string {
  const { resume, cancel } = DRIVERS[reader].commands;
  if (status === "running") return `ralph steer "note" to guide it, ralph pause or ${cancel} to stop it`;
  if (status === "completed" && run.worktree) return "ralph diff --all to read it, ralph clean to remove the worktree";
  if (status === "completed")
    return `ralph report to see what happened${run.first ? ", ralph rollback 0 to undo it" : ""}`;
  if (status === "max-iterations" || status === "budget")
    return `${resume} to go on with the same allowance, or ralph log to see why`;
  return status === "cancelled" ? `${resume} brings it back` : `${resume} to go on, or ${cancel}`;
}
