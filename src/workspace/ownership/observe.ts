// What is noted of a checkout, for ownership.ts to go by.

import { isInside, stampOf } from "../../common/files.ts";
import { isLitter } from "../../common/platform.ts";
import { othersCommits } from "../../git/commits.ts";
import { changedPaths } from "../../git/diff.ts";
import { gitPaths, unlessRefused } from "../../git/git.ts";
import { listIndex } from "../../git/index-file.ts";
import type { GitPath } from "../../git/paths.ts";
import { asFolder, bytesOf, foldersAbove, fromBytes, gitPathOf, onDisk, toText, withinAny } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { listUncommitted } from "../../git/status.ts";
import { pathsIn } from "../../git/trees.ts";
import { isCache } from "../../project/file-kinds.ts";
import { WITHHELD_NAMED } from "../../state/events.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { latestRunIn } from "../../store/runs.ts";
import type { OwnershipRecord } from "./rule.ts";
import { ownershipOf, readOwnership, saveOwnership } from "./rule.ts";
import { headAtStop } from "./stopped-head.ts";

type List = "ignored" | "theirs" | "generated";

export function recordPaths(checkout: Checkout, list: List, paths: GitPath[]): void {
  const record = readOwnership(checkout);
  if (paths.length) saveOwnership(checkout, { ...record, [list]: [...new Set([...record[list], ...paths])] });
}

export function forgetIgnored(checkout: Checkout, paths: GitPath[]): void {
  const record = readOwnership(checkout);
  if (paths.length)
    saveOwnership(checkout, { ...record, ignored: record.ignored.filter((path) => !paths.includes(path)) });
}

/** These files are in git by the user's choice, and stay there. Call after anything that may cover them is recorded. */
export function recordTracked(checkout: Checkout, paths: GitPath[]): void {
  const record = readOwnership(checkout);
  const atRisk = paths.filter(ownershipOf(checkout, record).isWithheld);
  saveOwnership(checkout, { ...record, tracked: [...(record.tracked ?? []), ...new Set(atRisk)] });
}

/**
 * At the start and on resume: what is ignored now stays out for good, and what the user has put in git stays in. `base` is
 * the commit that a checkout of ours began from.
 */
export async function recordCheckout(checkout: Checkout, repo: Repo, base?: string): Promise<void> {
  const isFirstLook = !readOwnership(checkout).tracked;
  const [{ ignored }, atFirst = [], committed] = await Promise.all([
    listUncommitted(repo),
    base ? unlessRefused(pathsIn(repo, base)) : isFirstLook ? listIndex(repo).then(({ all }) => all) : [],
    committedWhileStopped(checkout, repo),
  ]);
  recordPaths(checkout, "ignored", ignored);
  if (isFirstLook) inheritOutput(checkout, repo);
  recordTracked(checkout, [...atFirst, ...committed]);
}

async function committedWhileStopped(checkout: Checkout, repo: Repo): Promise<GitPath[]> {
  const { stopPoint } = checkout.lane;
  const stoppedAt =
    stopPoint && !checkout.name && (await headAtStop(repo, branchOf(checkout.run) ?? "HEAD", stopPoint));
  return stoppedAt ? changedPaths(repo, stoppedAt, "HEAD") : [];
}

/** A story's worktree runs no baseline, and a new run finds what the last one's checks left. */
function inheritOutput(checkout: Checkout, repo: Repo): void {
  const record = readOwnership(checkout);
  const source = checkout.name ? checkout.loop : latestRunIn(checkout.dir, checkout.run.id);
  if (!source) return;
  const ownership = ownershipOf(source.main);
  const paths = Object.keys(readOwnership(source.main).written).map(fromBytes);
  const output = checkout.name ? ownership.trackedOutput() : paths.filter((path) => ownership.of(path) === "output");
  saveOwnership(checkout, { ...record, written: { ...stampsOf(repo, output), ...record.written } });
}

/** A commit that came from a remote is not the agent's, and nor is what it adds. */
export async function recordOthersCommits(checkout: Checkout, repo: Repo, since: string): Promise<void> {
  const others = await othersCommits(repo, `${since}..HEAD`);
  if (!others.length) return;
  const args = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--diff-filter=A"];
  recordTracked(checkout, await gitPaths(repo, args, { input: others.map(({ id }) => `${id}\n`).join("") }));
}

/** Notes the reports that gates read. `files` are absolute. */
export async function recordReports(checkout: Checkout, files: string[]): Promise<void> {
  const { repo, run } = checkout;
  if (!files.length) return;
  const top = repo?.top ?? checkout.dir;
  const known = new Set(readOwnership(checkout).generated);
  const paths = files.filter((path) => isInside(top, path)).map((path) => gitPathOf({ top }, path));
  const fresh = paths.filter((path) => !known.has(path));
  if (!fresh.length) return;
  const atStart = new Set(repo && (await unlessRefused(pathsIn(repo, run.first?.tree ?? "HEAD"))));
  recordPaths(checkout, "generated", fresh);
  recordTracked(
    checkout,
    fresh.filter((path) => atStart.has(path)),
  );
}

/**
 * Runs commands that are not the agent, and notes what they write. A file that they make is their output. A tracked file
 * that they rewrite is so only `isBeforeWork`: later it may follow from the agent's change, as a rebuilt bundle does.
 */
export async function watchingOutput<T>(
  checkout: Checkout,
  isBeforeWork: boolean,
  commands: () => Promise<T>,
): Promise<T> {
  const { repo } = checkout;
  const before = repo && (await unlessRefused(listUncommitted(repo)));
  if (!repo || !before) return commands();
  const earlier = Object.keys(readOwnership(checkout).written).map(fromBytes);
  const stampsBefore = stampsOf(repo, earlier);
  const ownership = ownershipOf(checkout);
  const untouched = new Set(earlier.filter((path) => ownership.of(path) === "output"));

  const result = await commands();

  const after = await listUncommitted(repo);
  const wasThere = new Set([...before.changed, ...before.untracked, ...before.ignored]);
  const isNew = (path: GitPath) => !wasThere.has(path);
  const outsideGit = new Set([...after.untracked, ...after.ignored]);
  // The agent runs the same commands, so an untracked file that they write again is theirs again.
  const isWrittenAgain = (path: GitPath) =>
    outsideGit.has(path) && stampsBefore[bytesOf(path)] !== stampOf(onDisk(repo, path));
  const rewritten = isBeforeWork ? after.changed.filter(isNew) : [];
  const output = [
    ...earlier.filter((path) => untouched.has(path) || isWrittenAgain(path)),
    ...[...outsideGit].filter(isNew),
    ...rewritten,
  ];
  saveOwnership(checkout, { ...readOwnership(checkout), written: stampsOf(repo, output) });
  if (rewritten.length) recordTracked(checkout, rewritten);
  return result;
}

function stampsOf(repo: Repo, paths: GitPath[]): OwnershipRecord["written"] {
  return Object.fromEntries(paths.map((path) => [bytesOf(path), stampOf(onDisk(repo, path))]));
}

/** Tells the user, once for each, of files that stay out of the commits and that somebody may have meant to keep. */
export function reportWithheld(checkout: Checkout, paths: GitPath[]): void {
  if (!paths.length) return;
  const { ignored, generated } = readOwnership(checkout);
  const [folders, isReport] = [new Set(ignored), withinAny(generated)];
  const isNoise = (path: GitPath) => isReport(path) || isLitter(toText(path)) || isCache(toText(path));
  const outermost = (path: GitPath) =>
    foldersAbove(path)
      .map(asFolder)
      .findLast((folder) => folders.has(folder)) ?? path;
  const known = checkout.run.withheld ?? [];
  const names = new Set(paths.filter((path) => !isNoise(path)).map((path) => toText(outermost(path))));
  const fresh = [...names].filter((name) => !known.includes(name));
  if (fresh.length && known.length < WITHHELD_NAMED)
    checkout.record({ type: "withheld", paths: fresh.slice(0, WITHHELD_NAMED) });
}
