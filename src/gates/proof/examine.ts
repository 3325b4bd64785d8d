import * as z from "zod/mini";
import { readJson, stampOf, writeAtomic } from "../../common/files.ts";
import { isFolder, onDisk, toGitPath, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { currentFollowUp, followUpIn, mayChangeEarlierWork } from "../../state/follow-up.ts";
import type { Doubt } from "../../state/proof.ts";
import type { Checkout } from "../../store/checkout.ts";
import { firstBaseline } from "../../workspace/checkpoints/find.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import { changesOutsideCommit } from "../../workspace/ownership/outside-git.ts";
import { hasMovedPointer } from "../../workspace/ownership/pointers.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import type { Round } from "../gate.ts";
import type { ChangedFile } from "../judge/change.ts";
import { type Change, changeBetween } from "../judge/change.ts";
import { sortChange } from "../judge/sort.ts";
import { changeSinceRecord } from "../judge/without-git.ts";
import { ChecksInCopy } from "./copy.ts";
import { deletedTests } from "./deleted.ts";
import type { Findings } from "./findings.ts";
import { FINDINGS, findDoubts, findingsOf, NO_GIT, NOTHING_FOUND } from "./findings.ts";
import { judgedFromStart } from "./follow-up.ts";
import { overlaysFor } from "./overlays.ts";
import { Runs } from "./runs.ts";

const NO_BASELINE = "The files at the start were not recorded. To record them now, resume with --new-baseline";

const SAVED = z.object({ key: z.string(), findings: FINDINGS });

/** Compares the files with the baseline, and runs the checks in a copy where that can show something. */
export async function examine(checkout: Checkout, round: Round): Promise<Findings> {
  const { checks } = round;
  const { repo, lane, settings } = checkout;
  const state = repo && lane.base ? await keepTree(checkout, repo) : undefined;
  const base = lane.base ?? "";
  const changes = repo && state ? await changesOutsideCommit(checkout, repo, state, base) : [];
  const stamps =
    repo && changes.map(({ path }) => [path, isFolder(path) ? lane.iteration : stampOf(onDisk(repo, path))]);
  const isUpgraded = await hasMovedPointer(checkout);
  // The same work, claimed again with an answer, needs no run.
  const key = JSON.stringify([
    lane.base,
    lane.userChanged,
    state?.tree,
    checks,
    settings.judge_files,
    settings.setup,
    stamps,
    isUpgraded,
  ]);
  const saved = readJson(checkout.path("proof.json"), SAVED);
  if (state && saved?.key === key && !saved.findings.obstacles.length) return saved.findings;

  const whole = repo && state ? await changeBetween(repo, checkout.dir, base, state.tree) : changeSinceRecord(checkout);
  if (!whole) return { ...NOTHING_FOUND, obstacles: [repo ? NO_BASELINE : NO_GIT] };
  const change = sortChange(onlyWork(checkout, whole), checks, settings.judge_files ?? []);
  const overlays = overlaysFor(change);
  const copy =
    repo && state && new ChecksInCopy(checkout, repo, { state, change, overlays, round, outside: { changes, base } });
  const ofRound = await findingsOf(checkout, { change, overlays, copy, round });
  const findings =
    repo && mayChangeEarlierWork(checkout) ? await fromStart(checkout, repo, round, change, ofRound) : ofRound;
  findings.changed ||= isUpgraded;
  if (repo && state) findings.doubts.push(...(await lostInConflict(checkout, repo, state.tree, round)));
  writeAtomic(checkout.path("proof.json"), JSON.stringify({ key, findings }), { durable: false });
  return findings;
}

/** A follow-up's findings, with its doubts judged against the run's first baseline. */
async function fromStart(
  checkout: Checkout,
  repo: Repo,
  round: Round,
  { files }: Change,
  found: Findings,
): Promise<Findings> {
  const start = await firstBaseline(checkout.loop, repo);
  if (!start) return found;
  const { run } = checkout;
  const earlier = (run.plan ? run.proof : currentFollowUp(run)?.before.proof)?.doubts ?? [];
  const { doubts, notes, settled } = judgedFromStart({
    sinceRound: found.doubts,
    sinceStart: await doubtsSince(checkout, repo, start, round),
    earlier,
    changed: new Set(files.map(({ path }) => path)),
  });
  return { ...found, doubts, settled, notes: [...found.notes, ...notes] };
}

/** The baseline has a conflicted file as the other side does, so the run's own tests in it are looked for apart. */
async function lostInConflict(checkout: Checkout, repo: Repo, tree: string, { checks }: Round): Promise<Doubt[]> {
  const conflict = followUpIn(checkout)?.conflict;
  if (!conflict) return [];
  const change = await changeBetween(repo, checkout.dir, conflict.ours, tree);
  const conflicted = new Set(conflict.files.map(toText));
  const { files } = sortChange(change, checks, checkout.settings.judge_files ?? []);
  return deletedTests(files, () => false)
    .filter(({ file }) => conflicted.has(file))
    .map((doubt) => ({ ...doubt, kind: "lost-in-merge", text: `with the conflict resolved, ${doubt.text}` }));
}

/** Only the doubts, against any earlier tree. `round` has the checks that can be replayed. */
export async function doubtsSince(checkout: Checkout, repo: Repo, base: string, round: Round): Promise<Doubt[]> {
  const state = await keepTree(checkout, repo);
  const whole = onlyWork(checkout, await changeBetween(repo, checkout.dir, base, state.tree));
  const change = sortChange(whole, round.checks, checkout.settings.judge_files ?? []);
  const overlays = overlaysFor(change);
  const outside = { changes: await changesOutsideCommit(checkout, repo, state, base), base };
  const copy = new ChecksInCopy(checkout, repo, { state, change, overlays, round, outside });
  return (await findDoubts(checkout, { change, overlays, copy, round }, new Runs(copy))).doubts;
}

export function onlyWork(checkout: Checkout, change: Change): Change {
  const ownership = ownershipOf(checkout);
  const isWork = ({ path }: ChangedFile) => !["notes", "output"].includes(ownership.of(toGitPath(path)));
  return { ...change, files: change.files.filter(isWork) };
}
