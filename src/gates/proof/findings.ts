import { posix } from "node:path";
import * as z from "zod/mini";
import { TEXTS } from "../../common/schemas.ts";
import { oneLine } from "../../common/text.ts";
import { runsOnlyTests, startsTestRunner } from "../../project/only-tests.ts";
import { passedAtBaseline } from "../../state/baseline.ts";
import type { Lane } from "../../state/lane.ts";
import type { Doubt } from "../../state/proof.ts";
import { doubtKey, showDoubt } from "../../state/proof.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Round } from "../gate.ts";
import { readerOf } from "../judge/change.ts";
import type { SortedChange } from "../judge/sort.ts";
import { TEST_CASE } from "../junit/test-case.ts";
import { tryCommit } from "./commit.ts";
import { type ChecksInCopy, HIDDEN_CHECK } from "./copy.ts";
import { doubtsInDiff, silencedLinters } from "./diff.ts";

import { newExits, tryExits } from "./exits.ts";
import { functionsToEmpty } from "./functions.ts";
import { isTestFile } from "./narrow.ts";
import { changedCiFiles, lacksJudge, NO_JUDGE, staleBuilds } from "./notes.ts";
import type { Overlays } from "./overlays.ts";
import { brokenChangeFor } from "./overlays.ts";
import type { Trials } from "./runs.ts";
import { Runs } from "./runs.ts";
import type { Parts, Replayed, Subject } from "./trials.ts";
import { confirmReplays, findEvidence, readsChange, replay } from "./trials.ts";
import { withUnknownTests } from "./unknown-tests.ts";
import {
  doubtsFromReplay,
  doubtsFromReport,
  evidenceFrom,
  failingOldTests,
  shortfallsFrom,
  unnoticedFrom,
} from "./words.ts";

// What a claim shows, before the agent is asked anything.

const MOST_DOUBTS = 40;

export const NO_GIT =
  "With no git, the checks cannot be run on older code. To have that, type git init before you start";

const DOUBT = z.object({ kind: z.string(), file: z.string(), text: z.string() });

export const FINDINGS = z.object({
  /** Whether the agent changed anything. */
  changed: z.boolean(),
  doubts: z.array(DOUBT),
  evidence: TEXTS,
  /** The question about a function that the tests do not notice. */
  unnoticed: z.optional(DOUBT),
  /** No check reads the code that changed. */
  isUnread: z.boolean(),
  shortfalls: TEXTS,
  notes: TEXTS,
  /** What could not be checked, and how to fix that. */
  obstacles: TEXTS,
  /** The output that shows a doubt. */
  failures: z.array(z.object({ detail: z.optional(z.string()), log: z.optional(z.string()) })),
  /** The keys of the old tests that fail on the new code. Undefined if that is not known. */
  failingOldTests: z.optional(TEXTS),
  /** The keys of an earlier round's doubts that are put right. */
  settled: z.optional(TEXTS),
  failedOnOldCode: z.optional(z.array(TEST_CASE)),
});

export type Findings = z.infer<typeof FINDINGS>;

export const NOTHING_FOUND: Findings = {
  changed: true,
  doubts: [],
  evidence: [],
  isUnread: false,
  shortfalls: [],
  notes: [],
  obstacles: [],
  failures: [],
};

const WITHOUT_COPY: Trials = {
  obstacle: () => NO_GIT,
  canNarrow: async () => false,
  run: () => Promise.reject(new Error(NO_GIT)),
};

interface Inquiry {
  change: SortedChange;
  overlays: Overlays;
  /** Absent with no git. */
  copy?: ChecksInCopy;
  round: Round;
}

export async function findingsOf(checkout: Checkout, inquiry: Inquiry): Promise<Findings> {
  const { change, overlays, copy, round } = inquiry;
  const { lane, repo, settings } = checkout;
  const runs = new Runs(copy ?? WITHOUT_COPY);
  const subjects = subjectsOf(checkout, inquiry);
  const broken = [...brokenChangeFor(change).keys()];
  const parts: Parts = {
    editsJudge: overlays.replay.size > 0,
    addsTests: JSON.stringify([...overlays.oldTestsOnly]) !== JSON.stringify([...overlays.replay]),
    changesProduct: overlays.newTestsOnOldCode.size > 0,
    changesSource: broken.length > 0,
    editsTestFiles: change.files.some((file) => file.before && isTestFile(file)),
    functions: functionsToEmpty(change.files),
  };
  const paths = copy && round.checks.length ? await copy.paths() : [];
  const unknown = withUnknownTests(subjects, change, paths, settings.judge_files);
  const witnesses = subjects.filter((subject) => !unknown.subjects.includes(subject));
  // The evidence comes first: a failure there shows that a replay read the copy, which saves a run.
  const shown = await findEvidence(witnesses, parts, await replayOf(subjects, overlays, runs), runs);
  const { doubts, ...found } = await findDoubts(checkout, inquiry, runs);
  const evidence = evidenceFrom(shown, change, round.reports);
  const mayBeUnread = broken.length > 0 && !doubts.length && !evidence.length && !shown.failsOnOldCode;
  const isUnread =
    mayBeUnread &&
    (await readsChange(
      subjects.map(({ check }) => check),
      runs,
    )) === false;

  runs.obstacles.delete(HIDDEN_CHECK);
  const obstacles = [...new Set(runs.obstacles.values())];
  const notes = [
    ...changedCiFiles(change.files),
    ...(hasOnlyTests(change) ? silencedLinters(change.files).map(showDoubt) : []),
    ...(repo ? await staleBuilds(repo, change) : []),
    ...(lacksJudge(change, paths, settings.judge_files) ? [NO_JUDGE] : []),
  ];
  return {
    ...found,
    // A check's own output is in the files too, so the checkpoint from before the checks is asked as well.
    changed: !!lane.userChanged || (change.files.length > 0 && lane.checkpoint !== (lane.base ?? "none")),
    doubts,
    evidence,
    failedOnOldCode: shown.failsOnOldCode?.failures?.map(({ message, ...test }) => test),
    unnoticed: unnoticedFrom(shown),
    isUnread,
    shortfalls: evidence.length ? [] : shortfallsFrom(shown, unknown, isUnread ? broken : []),
    notes,
    obstacles: obstacles.length ? [...obstacles, ...(copy?.shortcomings ?? [])] : [],
  };
}

export async function findDoubts(
  checkout: Checkout,
  inquiry: Inquiry,
  runs: Runs,
): Promise<Pick<Findings, "doubts" | "failures" | "failingOldTests">> {
  const { change, overlays, copy, round } = inquiry;
  const subjects = subjectsOf(checkout, inquiry);
  const replayed = await replayOf(subjects, overlays, runs);
  if (!replayed.regressions.length) await confirmReplays(replayed, runs);
  const unreplayed =
    overlays.replay.size > 0 && subjects.some(({ check, isNew }) => !isNew && runs.obstacles.has(check));
  const inReplay = doubtsFromReplay(
    replayed,
    unreplayed,
    change.files.filter(({ path }) => overlays.replay.has(path)),
  );

  const blamed = new Set(inReplay.map(({ file }) => file));
  const wasReplayed = replayed.passed.length + replayed.regressions.length > 0;
  const inDiff = doubtsInDiff(change.files, {
    passesAsItWas: (path) => wasReplayed && !blamed.has(path),
    runsOnlyTests: hasOnlyTests(change),
  });
  const inReport = doubtsFromReport(round.reports?.comparison()?.missing ?? [], inDiff);
  const exits = await tryExits(newExits(change.files), round.checks, runs);
  const onCommit = await tryCommit(copy?.uncommitted ?? [], round.checks, runs);
  return {
    doubts: bounded([...inReplay, ...inDiff, ...inReport, ...exits, ...onCommit.doubts]),
    failures: [...replayed.regressions, onCommit.failure ?? []].flat().map(({ detail, log }) => ({ detail, log })),
    failingOldTests: unreplayed ? undefined : failingOldTests(replayed),
  };
}

function replayOf(subjects: Subject[], overlays: Overlays, runs: Runs): Promise<Replayed> {
  return replay(overlays.replay.size ? subjects.filter(({ isNew }) => !isNew) : [], runs);
}

/** Those that run tests come first, since a linter fails on old code too. */
function subjectsOf({ lane, run, settings }: Checkout, { change, overlays }: Inquiry): Subject[] {
  const runsTests = ({ check }: Subject) => Number(startsTestRunner(change.traces.get(check)));
  const checks = [...change.brought].map(([check, brought]) => subjectFrom(lane, check, brought, overlays));
  const hidden: Subject = {
    check: HIDDEN_CHECK,
    baseline: run.holdoutFailedAtStart ? "failed" : "passed",
    isNew: true,
    isHidden: true,
  };
  // In a plan, the hidden check judges the whole and no story.
  return [
    ...checks.toSorted((a, b) => runsTests(b) - runsTests(a)),
    ...(settings.holdout?.length && !run.plan ? [hidden] : []),
  ];
}

function subjectFrom(lane: Lane, check: string, brought: string[], { oldTestsOnly, replay }: Overlays): Subject {
  const passed = passedAtBaseline(lane, check);
  // A new test that the check names is still there in a replay. A new script is not.
  const staysInReplay = (needed: string) => oldTestsOnly.has(needed) && !replay.has(needed);
  if (!passed && brought.length) return { check, baseline: "absent", isNew: !brought.every(staysInReplay) };
  if (passed === undefined) return { check, isNew: false };
  return { check, baseline: passed ? "passed" : "failed", isNew: false };
}

function hasOnlyTests(change: SortedChange): boolean {
  const read = (name: string) => readerOf(change, "after")(posix.join(change.folder, name));
  return change.traces.size > 0 && [...change.traces.values()].every((trace) => runsOnlyTests(trace, read));
}

function bounded(doubts: Doubt[]): Doubt[] {
  const distinct = [...new Map(doubts.map((doubt) => [doubtKey(doubt), doubt])).values()];
  const rest = distinct.splice(MOST_DOUBTS);
  const files = oneLine(rest.map(({ file }) => file).join(", "), 1000);
  return rest.length
    ? [...distinct, { kind: "more", file: "", text: `${rest.length} more doubts, in ${files}` }]
    : distinct;
}
