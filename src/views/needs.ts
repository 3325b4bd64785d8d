import { existsSync } from "node:fs";
import { join } from "node:path";
import { codeSpan, oneLine } from "../common/text.ts";
import { resumeAllowing } from "../rules/endings.ts";
import { standingAssumptions } from "../state/assumptions.ts";
import type { Event } from "../state/events.ts";
import type { Doubt } from "../state/proof.ts";
import { showAnswer, showDoubt } from "../state/proof.ts";
import type { Reviewed } from "../state/review.ts";
import { rulingOn } from "../state/review.ts";
import type { Run } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { WORKTREES } from "../store/places.ts";
import { shortName } from "./check-name.ts";
import { openDoubts, showCriterion } from "./criteria.ts";
import { keptLine, setAsidePhrase, withheldLine } from "./events.ts";
import type { Phrase } from "./phrase.ts";
import { typed } from "./phrase.ts";

/** Something that a person should look at. */
export interface Need {
  kind: "doubt" | "blocked" | "marked" | "assumption" | "criterion" | "note";
  phrase: Phrase;
  /** What the agent said to it. */
  answer?: string;
  /** The need is about this machine, and means nothing to a reviewer. */
  isLocal?: boolean;
}

/** What a person should look at, however the run ended. */
export function needsOf(loop: Loop, reviewed: Reviewed): Need[] {
  const { run } = loop;
  if (run.rolledBack && !run.rolledBack.iteration) return [];
  const doubts = [...openDoubts(run, reviewed), ...doubtsRolledBackTo(loop)].map((doubt): Need => {
    const ruling = rulingOn(doubt, reviewed);
    return {
      kind: "doubt",
      phrase: [`Doubt${whereIs(doubt)}: ${showDoubt(doubt)}.`],
      answer: showAnswer(doubt) + (ruling ? ` The reviewer finds it not asked for: "${ruling.why}"` : ""),
    };
  });
  const blocked = (run.plan?.setAside.slice(0, 20) ?? []).map(
    (story): Need => ({ kind: "blocked", phrase: setAsidePhrase(story) }),
  );
  const assumptions = standingAssumptions(run).map(({ text, iteration, story, isMarked }): Need => {
    const where = story ? oneLine(story) : `iteration ${iteration}`;
    return isMarked
      ? { kind: "marked", phrase: [`The agent notes in ${where}: ${text}`] }
      : { kind: "assumption", phrase: [`Assumed in ${where}: ${text}`] };
  });
  return [
    ...doubts,
    ...blocked,
    ...reviewed.criteria
      .filter(({ status }) => status === "cannot tell")
      .map((each): Need => ({ kind: "criterion", phrase: [`Check by hand: ${showCriterion(each)}`] })),
    ...assumptions,
    ...reviewed.notes.map((note): Need => ({ kind: "note", phrase: [`The reviewer notes: ${note}`] })),
    ...aboutTheWork(run).map((text): Need => ({ kind: "note", phrase: [text] })),
    ...aboutTheRun(loop).map((phrase): Need => ({ kind: "note", phrase, isLocal: true })),
  ];
}

/** A rollback to a doubted claim brings its shortcuts back. */
function doubtsRolledBackTo(loop: Loop): Doubt[] {
  const { rolledBack, proof, plan } = loop.run;
  if (!rolledBack || (proof && !plan)) return [];
  const events = loop.events().filter(({ lane }) => !lane);
  const isStart = (event: Event, iteration: number) =>
    event.type === "iteration-started" && event.iteration === iteration;
  const from = events.findLastIndex((event) => isStart(event, rolledBack.iteration));
  const to = events.findIndex((event) => isStart(event, rolledBack.iteration + 1));
  const asked = events.slice(from, to < 0 ? undefined : to).findLast((event) => event.type === "asked");
  return from < 0
    ? []
    : (asked?.doubts.filter(({ answer }) => answer === undefined) ?? []).map((doubt) => ({ ...doubt, answer: "" }));
}

/** The doubts that the task asks for. They are told, and need nobody. */
export function changedBehaviours({ proof }: Run, reviewed: Reviewed): string[] {
  return (proof?.doubts ?? []).flatMap((doubt) => {
    const { askedFor, why } = rulingOn(doubt, reviewed) ?? {};
    return askedFor
      ? `Changed behaviour${whereIs(doubt)}: ${showDoubt(doubt)}. The reviewer finds it asked for: "${why}"`
      : [];
  });
}

function whereIs({ story }: Doubt): string {
  return story ? ` in ${oneLine(story)}` : "";
}

function aboutTheWork(run: Run): string[] {
  const { proof, plan, flaky = [], baselineMovedAt, changes } = run;
  // A proof has judged those changes, and its doubts say more.
  const isJudged = proof && (proof.grade !== "unchecked" || !!proof.shortfalls?.length) && run.status === "completed";
  const moved = `The baseline was moved after iteration ${baselineMovedAt} (--new-baseline), so no gate compared with the files before that`;
  return [
    ...(proof?.obstacles ?? []).map((obstacle) => `Not proved: ${obstacle}`),
    ...(proof?.notes ?? []),
    ...(run.followUps ?? []).flatMap(
      ({ conflict }) => conflict?.unmarked.map((line) => `See how this conflict was settled: ${line}`) ?? [],
    ),
    ...(plan?.unsure ? [plan.unsure] : []),
    ...(plan?.manualSteps ?? []).map((step) => `For a person: ${step}`),
    ...(plan?.leftOut?.length ? [`Left out of the plan: ${plan.leftOut.join("; ")}`] : []),
    ...flaky.map((check) => `${codeSpan(shortName(check))} needed a second try, so it may be flaky`),
    ...(baselineMovedAt === undefined ? [] : [moved]),
    ...(isJudged ? [] : (changes?.tests ?? [])).map((line) => `About the tests: ${line}`),
  ];
}

function aboutTheRun(loop: Loop): Phrase[] {
  const { run } = loop;
  const { repo, lane } = loop.main;
  const worktrees = repo && join(repo.top, WORKTREES, run.id);
  const isUnmerged = run.status !== "running" && worktrees && existsSync(worktrees);
  return [
    ...wayBackToGreen(run),
    ...(run.withheld ? [[withheldLine(run.withheld)]] : []),
    ...(run.keptFiles ?? []).map((event) => [keptLine(event)]),
    ...(run.climb?.notUndone?.length
      ? [[`Changed during attempts, and not undone: ${oneLine(run.climb.notUndone.join(", "), 1000)}`]]
      : []),
    ...(lane.takeback?.result.type === "rolled-back"
      ? [
          [
            "A rollback was cut short. To finish it: ",
            typed(`ralph rollback ${lane.takeback.result.iteration} --run ${run.id}`),
          ],
        ]
      : []),
    ...(run.commentsNotTaken?.length
      ? [[`Comments not taken, as an outsider's, a bot's or an approval: ${run.commentsNotTaken.join("; ")}`]]
      : []),
    ...denialsOf(run),
    ...(run.raised ?? []).map((change) => [`A limit was raised in the state file (${change})`]),
    ...(isUnmerged ? [[`Unmerged work is in ${worktrees}`]] : []),
  ];
}

function wayBackToGreen({ status, gates, lanes, first, id }: Run): Phrase[] {
  const green = lanes[""]?.trend?.green;
  const isRed = gates.some(({ kind, ok, lane }) => !ok && !lane && (kind === "verify" || kind === "tests"));
  if (status === "running" || !isRed || green === undefined) return [];
  const way = first ? [". To go back there: ", typed(`ralph rollback ${green} --run ${id}`)] : [];
  return [[`The checks last passed ${green ? `after iteration ${green}` : "at the start"}`, ...way]];
}

/** One denial may be why a run has stopped. A run that has got past it needs a person only if it came again. */
function denialsOf({ denials = [], status, reason, settings: { allow = [], yolo } }: Run): Phrase[] {
  const hasStopped = !["running", "completed", "cancelled"].includes(status);
  const standing = denials
    .filter(({ what, count }) => (hasStopped || count > 1) && !yolo && !allow.includes(what))
    .toSorted((a, b) => b.count - a.count)
    .slice(0, 6);
  if (!standing.length || reason.includes("ralph resume --allow")) return [];
  const listed = standing.map(({ what, count }) => `${codeSpan(what)}${count > 1 ? ` ${count} times` : ""}`);
  const command = resumeAllowing(standing.map(({ what }) => what));
  return [
    [
      `The agent was denied ${listed.join(", ")}. To let it: `,
      typed(hasStopped ? command : command.replace("ralph resume ", "")),
    ],
  ];
}
