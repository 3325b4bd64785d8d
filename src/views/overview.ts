import { existsSync } from "node:fs";
import { firstFew, oneLine, plural } from "../common/text.ts";
import { showCount, showDuration, showMoment } from "../common/units.ts";
import { capOf } from "../rules/budget.ts";
import { DRIVERS } from "../rules/drivers.ts";
import { isCiOpen } from "../state/ci.ts";
import { type EventOf, type GateResult, isInterrupted, type Mode, type Status } from "../state/events.ts";
import { currentFollowUp } from "../state/follow-up.ts";
import type { Doubt, Grade } from "../state/proof.ts";
import { countGrades, gradeOf, showDoubt } from "../state/proof.ts";
import { type LatestResult, wasChecked } from "../state/results.ts";
import type { Criterion } from "../state/review.ts";
import type { Run } from "../state/run.ts";
import { elapsedAt, laneOf, subjectOf } from "../state/run.ts";
import { lastActiveAt } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { currentStatus, isDriven } from "../store/runs.ts";
import { showClimb } from "../work/score/words.ts";
import { deliveryOf, publicationOf, restoreCommand } from "./branch.ts";
import { inOrder, openDoubts, reviewOf, tallyOf, unreviewedLine } from "./criteria.ts";
import { ciLine, laneLabel, takeoverLine } from "./events.ts";
import type { Need } from "./needs.ts";
import { changedBehaviours, needsOf } from "./needs.ts";
import type { Phrase } from "./phrase.ts";
import { onRun, typed } from "./phrase.ts";
import { spendByAgent, totalCost } from "./spend.ts";

const MEANINGS: Partial<Record<Grade, string>> = {
  checked: "Nothing was shown to fail without the change",
  unchecked: 'There was no check. To prove the work, add --verify "your test command"',
};

const LONGEST_REASON = 240;
const UNCHECKED = "No gate checked this work. Read it before you rely on it";

/** A status, or what says more to a person. JSON and exit codes have only the status. */
type State = Status | "doubted" | "interrupted" | "undone" | "partly undone" | "restored";

/** Where a run stands now. The terminal, the page and the Markdown all say it in these words. */
export interface Overview {
  id: string;
  state: State;
  isWaiting: boolean;
  tone: "good" | "warning" | "bad";
  /** The grade, or the score from start to best. */
  lead?: string;
  /** How many of the criteria the tests show. */
  tally?: string;
  /** What no test shows comes first. */
  criteria: Criterion[];
  reason: Phrase;
  /** What CI has said of the completed work. */
  ci?: string;
  evidence: string[];
  /** Only what is known. */
  figures: string[];
  changed?: string;
  /** The latest results, failures first. One from a story's worktree is named by its story. */
  gates: GateResult[];
  needs: Need[];
  /** Where the work is. */
  whereabouts: Phrase[];
  next: Phrase;
}

/** `reader` decides which commands are suggested. */
export function overviewOf(loop: Loop, reader: Mode): Overview {
  const { run } = loop;
  const current = currentStatus(loop);
  const { status, reason } = current;
  const { changes, rolledBack } = run;
  const isWaiting = status === "running" && (!!run.waiting || isCiOpen(run));
  const reviewed = reviewOf(loop);
  const isDone = status === "completed" && !rolledBack;
  const doubts = openDoubts(run, reviewed);
  const state = stateOf(run, current, doubts);
  const isFine = state === "completed" && (!run.ci || run.ci.state === "passed");
  const isStopped = !rolledBack && !["completed", "running", "paused", "cancelled"].includes(status);
  const tally = isDone ? tallyOf(reviewed) : undefined;
  // The grade says what the proof found, and a commit that was made is no news.
  const results = run.gates.filter(({ kind, ok }) => !ok || (kind !== "proof" && kind !== "commit"));
  return {
    id: run.id,
    state,
    isWaiting,
    tone: isFine ? "good" : isStopped ? "bad" : "warning",
    lead: leadOf(run, state, reviewed.isReviewed),
    tally: state === "completed" ? tally : undefined,
    criteria: inOrder(reviewed),
    reason: reasonOf(run, state, reason, doubts),
    ci: run.ci && run.status === "completed" ? ciLine(run.ci) : undefined,
    evidence: [
      ...(state === "interrupted" ? cutShort(run) : []),
      ...(isCiOpen(run) && gradeOf(run) ? [`Before CI, the work was ${gradeOf(run)}`] : []),
      ...evidenceOf(run),
      ...(state === "doubted" && tally ? [tally] : []),
      ...changedBehaviours(run, reviewed),
      ...(isDone ? unreviewedLine(run, reviewed) : []),
      ...takeovers(run),
    ],
    figures: [...figures(loop), ...spendByAgent(run)],
    changed: changes && `${plural(changes.files, "file")} changed (+${changes.insertions} −${changes.deletions})`,
    gates: results
      .toSorted((a, b) => Number(a.ok) - Number(b.ok))
      .map((result) => ({ ...result, name: laneLabel(result.lane) + result.name, summary: dated(run, result) })),
    needs: needsOf(loop, reviewed),
    whereabouts: [...wayBackFrom(run), ...deliveryOf(loop), ...publicationOf(run)],
    next: existsSync(loop.home) ? nextSteps(run, status, reader) : [onRun("ralph log"), " to see what it did"],
  };
}

function stateOf(run: Run, current: ReturnType<typeof currentStatus>, doubts: Doubt[]): State {
  if (run.rolledBack) return stateAfter(run, run.rolledBack);
  if (isInterrupted(current)) return "interrupted";
  return current.status === "completed" && doubts.length ? "doubted" : current.status;
}

function reasonOf(run: Run, state: State, reason: string, [doubt, ...others]: Doubt[]): Phrase {
  if (run.rolledBack) return [undoneReason(run, run.rolledBack)];
  if (state === "doubted" && doubt) {
    const where = doubt.story ? `in ${oneLine(doubt.story)}, ` : "";
    const more = others.length
      ? `. There ${others.length > 1 ? "are" : "is"} ${plural(others.length, "more doubt")}`
      : "";
    return [`${where}${oneLine(showDoubt(doubt), LONGEST_REASON)}${more}`];
  }
  return [reason || (run.waiting ? waitingFor(run) : oneLine(currentFollowUp(run)?.title ?? subjectOf(run), 80))];
}

function leadOf(run: Run, state: State, isReviewed: boolean): string | undefined {
  const { climb, iteration, rolledBack } = run;
  if (rolledBack) return climb && rolledBack.iteration ? showClimb(climb) : undefined;
  if (climb) return `${showClimb(climb)} in ${plural(iteration, "iteration")}, ${climb.kept} kept`;
  if (state !== "completed") return undefined;
  const grade = gradeOf(run);
  if (!isReviewed) return grade;
  // A model's word lifts the alarm, and never the grade.
  if (grade === "doubted") return "reviewed, with a changed behaviour";
  return grade ? `${grade} and reviewed` : "reviewed";
}

/** The grade with the tally, as the first line has them. */
export function leadLine({ lead, tally }: Overview): string {
  return [lead, tally].filter(Boolean).join(": ");
}

function stateAfter(run: Run, { iteration, reopened = [] }: EventOf<"rolled-back">): State {
  if (!iteration) return "undone";
  return iteration < run.iteration || reopened.length ? "partly undone" : "restored";
}

function undoneReason(run: Run, rollback: EventOf<"rolled-back">): string {
  const { iteration } = rollback;
  if (stateAfter(run, rollback) === "restored") return `the files are as iteration ${iteration} left them`;
  return iteration ? `its work after iteration ${iteration} was rolled back` : "all its work was rolled back";
}

function wayBackFrom(run: Run): Phrase[] {
  const { rolledBack, rollbacks, worktree } = run;
  if (!rolledBack || stateAfter(run, rolledBack) === "restored") return [];
  if (rolledBack.wayBack) return [["To get the work back: ", onRun(`ralph rollback ${rolledBack.wayBack}`)]];
  const which = rollbacks?.length === 1 ? "back" : "from before the last rollback";
  return [[`To get the files ${which}: `, typed(restoreCommand(rolledBack.saved, worktree))]];
}

function waitingFor({ waiting }: Run): string {
  return `waiting${waiting?.until ? ` until ${showMoment(waiting.until)}` : ""}: ${waiting?.reason}`;
}

/** A result from before an iteration that has not ended says nothing of the files as they are. */
function dated(run: Run, { lane, iteration, summary }: LatestResult): string {
  const latest = laneOf(run, lane);
  return latest.open && iteration < latest.iteration ? `${summary}, before iteration ${latest.iteration}` : summary;
}

function cutShort({ lanes }: Run): string[] {
  return Object.entries(lanes).flatMap(([name, { open, iteration }]) =>
    open ? `${laneLabel(name)}Iteration ${iteration} was cut short` : [],
  );
}

/** What the grade stands on. */
function evidenceOf(run: Run): string[] {
  const { proof } = run;
  if (!proof || !gradeOf(run))
    return run.status === "completed" && !run.rolledBack && !wasChecked(run) ? [UNCHECKED] : [];
  const { shortfalls = [], stories = [] } = proof;
  const counted = countGrades(proof);
  const unchanged = stories.filter(({ grade }) => !grade && run.plan).map(({ id }) => oneLine(id));
  const meaning = shortfalls.length ? undefined : MEANINGS[proof.grade];
  const lowest = stories.filter(({ grade }) => grade === proof.grade).map(({ id }) => oneLine(id) || "First round");
  const isOfFirstRound = (line: string) =>
    stories[0]?.id === "" && !stories.some(({ id }) => line.startsWith(`${oneLine(id)}: `));
  return [
    ...(counted ? [`${run.plan ? "Stories" : "Rounds"}: ${counted}`] : []),
    ...firstFew(
      proof.evidence.map((line) => `Evidence: ${isOfFirstRound(line) ? "First round: " : ""}${line}`),
      8,
    ),
    ...firstFew(shortfalls, 8),
    ...(meaning ? [proof.evidence.length ? `${firstFew(lowest, 8).join(", ")}: ${meaning}` : meaning] : []),
    ...(unchanged.length
      ? [`Passed with no change, as only confirming other stories: ${firstFew(unchanged, 50).join(", ")}`]
      : []),
  ];
}

export function figures(loop: Loop): string[] {
  const { run } = loop;
  const cap = capOf(run);
  return [
    `iteration ${run.iteration}${cap ? ` of ${cap}` : ""}`,
    run.plan && `${run.plan.passed} of ${plural(run.plan.total, "story", "stories")}`,
    showDuration(timeSpent(loop)),
    run.tokens > 0 && `${showCount(run.tokens)} tokens`,
    totalCost(run),
  ].filter((figure) => typeof figure === "string");
}

function takeovers({ takeovers = [] }: Run): string[] {
  return takeovers.map(({ story, iteration, ...event }) => {
    const where = story ? `In ${oneLine(story)}` : `After iteration ${iteration}`;
    return `${where}, ${takeoverLine(event)}`;
  });
}

/** The clock runs only while a driver is alive. */
export function timeSpent(loop: Loop): number {
  return loop.run.status === "running" ? elapsedAt(loop.run, lastAtWork(loop)) : loop.run.elapsed;
}

/** For a run whose journal has no ending. */
export function lastAtWork(loop: Loop): number {
  return isDriven(loop) ? Date.now() : lastActiveAt(loop);
}

function nextSteps(run: Run, status: Status, reader: Mode): Phrase {
  const { commands } = DRIVERS[reader];
  const [resume, cancel] = [onRun(commands.resume), onRun(commands.cancel)];
  const more = onRun(`${commands.resume} "what else"`);
  if (isCiOpen(run)) return stepsForCi(run, status);
  if (status === "running" && reader === "session" && run.hasMod)
    return [typed("/ralph note TEXT"), " to guide it, or ", typed("/ralph stop")];
  if (status === "running")
    return [onRun('ralph steer "note"'), " to guide it, ", onRun("ralph pause"), " or ", cancel, " to stop it"];
  if (run.rolledBack?.isRoundEnd) return [resume, " to finish it as it is, or ", more, " for something else"];
  if (run.rolledBack) return [resume, run.rolledBack.iteration ? " to go on from there" : " to start again"];
  if (status === "completed" && run.worktree) {
    const clean = [typed("ralph clean"), " to remove the worktree"];
    return run.landedIn ? clean : [onRun("ralph diff --all"), " to read it, ", more, " for more, ", ...clean];
  }
  if (status === "blocked") return [onRun(`${commands.resume} "your answer"`), " to go on, or ", cancel];
  if (status === "completed")
    return [
      onRun("ralph report"),
      " to see what happened, ",
      more,
      " for more",
      ...(run.first ? [", ", onRun("ralph rollback 0"), " to undo it"] : []),
    ];
  if (status === "max-iterations" || status === "budget")
    return [resume, " to give it as much again, or ", onRun("ralph log"), " to see why"];
  return status === "cancelled" ? [resume, " brings it back"] : [resume, " to go on, or ", cancel];
}

/** Only a terminal waits for CI. */
function stepsForCi({ ci }: Run, status: Status): Phrase {
  if (status === "running")
    return [onRun("ralph log --follow"), " to watch, or ", onRun("ralph cancel"), " to stop waiting"];
  if (status !== "blocked") return [onRun("ralph resume"), " to go on waiting for CI"];
  const again = ci?.state === "failed" ? " for three more tries" : " to look again";
  return [onRun('ralph resume "how to fix it"'), ", or ", onRun("ralph resume --ci"), again];
}
