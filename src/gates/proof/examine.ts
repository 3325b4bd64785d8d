import * as z from "zod/mini";
import { readJson, stampOf, writeAtomic } from "../../common/files.ts";
import { TEXTS } from "../../common/schemas.ts";
import { oneLine } from "../../common/text.ts";
import { isFolder, onDisk, toGitPath } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { passedAtBaseline } from "../../state/baseline.ts";
import type { GateResult } from "../../state/events.ts";
import type { Lane } from "../../state/lane.ts";
import { type Doubt, doubtKey } from "../../state/proof.ts";
import type { Checkout } from "../../store/checkout.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import { mapPaths } from "../../workspace/copies/relocate.ts";
import { changesOutsideCommit } from "../../workspace/ownership/outside-git.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { originsOf } from "../../workspace/places.ts";
import type { Round } from "../gate.ts";
import type { ChangedFile } from "../judge/change.ts";
import { type Change, changeBetween } from "../judge/change.ts";
import { type SortedChange, sortChange } from "../judge/sort.ts";
import { changeSinceRecord } from "../judge/without-git.ts";
import type { ReportWatch } from "../junit/watch.ts";
import { tryCommit } from "./commit.ts";
import { ChecksInCopy } from "./copy.ts";
import { doubtsInDiff } from "./diff.ts";
import { type Overlays, overlaysFor } from "./overlays.ts";
import { holdTrials, type Subject, showCheck, type Trials } from "./trials.ts";
import { doubtsFromReplay, evidenceFrom, failingOldTests } from "./words.ts";

const MOST_DOUBTS = 40;

export const NO_GIT =
  "With no git, the checks cannot be run on older code. To have that, type git init before you start";

/** What a claim shows, before the agent is asked anything. */
export interface Findings {
  /** Whether the agent changed anything. */
  changed: boolean;
  doubts: Doubt[];
  evidence: string[];
  /** What could not be checked, and how to mend that. */
  obstacles: string[];
  /** The output that shows a doubt. */
  failures: GateResult[];
  /** The keys of the old tests that fail on the new code. Undefined if that is not known. */
  failingOldTests?: string[];
}

const SAVED = z.object({
  key: z.string(),
  findings: z.object({
    changed: z.boolean(),
    doubts: z.array(z.object({ kind: z.string(), file: z.string(), text: z.string() })),
    evidence: TEXTS,
    obstacles: TEXTS,
    failures: z.array(z.looseObject({ kind: z.string(), name: z.string(), ok: z.boolean(), summary: z.string() })),
    failingOldTests: z.optional(TEXTS),
  }),
});

/** Compares the files with the baseline, and runs the checks in a copy where that can show something. */
export async function examine(checkout: Checkout, round: Round): Promise<Findings> {
  const { checks } = round;
  const { repo, lane, settings } = checkout;
  const state = repo && lane.base ? await keepTree(checkout, repo) : undefined;
  const base = lane.base ?? "";
  const changes = repo && state ? await changesOutsideCommit(checkout, repo, state, base) : [];
  const stamps =
    repo && changes.map(({ path }) => [path, isFolder(path) ? lane.iteration : stampOf(onDisk(repo, path))]);
  // The same work, claimed again with an answer, needs no run.
  const key = JSON.stringify([
    lane.base,
    lane.userChanged,
    state?.tree,
    checks,
    settings.judge_files,
    settings.setup,
    stamps,
  ]);
  const saved = readJson(checkout.path("proof.json"), SAVED);
  if (state && saved?.key === key && !saved.findings.obstacles.length) return saved.findings;

  const whole = repo && state ? await changeBetween(repo, checkout.dir, base, state.tree) : changeSinceRecord(checkout);
  if (!whole)
    return { changed: true, doubts: [], evidence: [], obstacles: [repo ? NO_BASELINE : NO_GIT], failures: [] };
  const change = sortChange(onlyWork(checkout, whole), checks, settings.judge_files ?? []);
  const overlays = overlaysFor(change);
  const copy =
    repo && state && new ChecksInCopy(checkout, repo, state, change, overlays, round.reports, { changes, base });
  const findings = await findingsOf(checkout, change, overlays, copy, round.reports);
  writeAtomic(checkout.path("proof.json"), JSON.stringify({ key, findings }), { durable: false });
  return findings;
}

const NO_BASELINE = "The files at the start were not recorded. To record them now, resume with --new-baseline";

async function findingsOf(
  checkout: Checkout,
  change: SortedChange,
  overlays: Overlays,
  copy?: ChecksInCopy,
  reports?: ReportWatch,
): Promise<Findings> {
  const inDiff = doubtsInDiff(change.files);
  const subjects = [...change.brought].map(([check, brought]) => subjectFrom(checkout.lane, check, brought, overlays));
  const { replay, oldTestsOnly, newTestsOnOldCode } = overlays;
  const trials: Trials = {
    needs: {
      replay: replay.size > 0,
      oldTestsOnly: JSON.stringify([...oldTestsOnly]) !== JSON.stringify([...replay]),
      newTestsOnOldCode: oldTestsOnly.size > 0 && newTestsOnOldCode.size > 0,
    },
    obstacle: (check) => (copy ? namesProject(checkout, check) : NO_GIT),
    run: (stage, check) => (copy ? copy.run(stage, check) : Promise.reject(new Error(NO_GIT))),
  };
  const shown = await holdTrials(subjects, trials, !inDiff.length);
  const onCommit = await tryCommit(copy?.uncommitted ?? [], [...change.brought.keys()], trials, shown);
  const obstacles = [...new Set(shown.obstacles.values())];
  // A check's own output is in the files too, so the checkpoint from before the checks is asked as well.
  const changed =
    !!checkout.lane.userChanged ||
    (change.files.length > 0 && checkout.lane.checkpoint !== (checkout.lane.base ?? "none"));
  return {
    changed,
    doubts: bounded([...doubtsFromReplay(shown, change, replay), ...inDiff, ...onCommit]),
    evidence: evidenceFrom(shown, change, reports),
    obstacles: obstacles.length ? [...obstacles, ...(copy?.shortcomings ?? [])] : [],
    failures: [...shown.regressions, shown.failsOnCommit ?? []]
      .flat()
      .map(({ failures, isWhole, ...result }) => result),
    failingOldTests: failingOldTests(shown),
  };
}

/** Only the doubts, against any earlier tree. `round` has the checks that can be replayed. */
export async function doubtsSince(checkout: Checkout, repo: Repo, base: string, round: Round): Promise<Findings> {
  const state = await keepTree(checkout, repo);
  const whole = onlyWork(checkout, await changeBetween(repo, checkout.dir, base, state.tree));
  const change = sortChange(whole, round.checks, checkout.settings.judge_files ?? []);
  const overlays = { ...overlaysFor(change), newTestsOnOldCode: new Map() };
  const outside = { changes: await changesOutsideCommit(checkout, repo, state, base), base };
  return findingsOf(
    checkout,
    change,
    overlays,
    new ChecksInCopy(checkout, repo, state, change, overlays, round.reports, outside),
  );
}

export function onlyWork(checkout: Checkout, change: Change): Change {
  const ownership = ownershipOf(checkout);
  const isWork = ({ path }: ChangedFile) => !["notes", "output"].includes(ownership.of(toGitPath(path)));
  return { ...change, files: change.files.filter(isWork) };
}

function subjectFrom(lane: Lane, check: string, brought: string[], { oldTestsOnly, replay }: Overlays): Subject {
  const passed = passedAtBaseline(lane, check);
  // A new test that the check names is still there in a replay. A new script is not.
  const staysInReplay = (needed: string) => oldTestsOnly.has(needed) && !replay.has(needed);
  if (!passed && brought.length) return { check, baseline: "absent", isNew: !brought.every(staysInReplay) };
  if (passed === undefined) return { check, isNew: false };
  return { check, baseline: passed ? "passed" : "failed", isNew: false };
}

/** A check that names the project's path would run in the project itself, wherever it is started. */
export function namesProject(checkout: Checkout, check: string): string | undefined {
  const removals = originsOf(checkout).map(({ top }) => [top, ""] as const);
  if (mapPaths(check, removals) === check) return undefined;
  return `${showCheck(check)} names the project by its absolute path, so it cannot run in a copy. Give it a relative path`;
}

function bounded(doubts: Doubt[]): Doubt[] {
  const distinct = [...new Map(doubts.map((doubt) => [doubtKey(doubt), doubt])).values()];
  const rest = distinct.splice(MOST_DOUBTS);
  const files = oneLine(rest.map(({ file }) => file).join(", "), 1000);
  return rest.length
    ? [...distinct, { kind: "more", file: "", text: `${rest.length} more doubts, in ${files}` }]
    : distinct;
}
