// What is noted of a checkout, for ownership.ts to go by.

import { isInside, stampOf } from "../../common/files.ts";
import { isLitter } from "../../common/platform.ts";
import { commitsIn, localCommits } from "../../git/commits.ts";
import { changedPaths } from "../../git/diff.ts";
import { gitPaths, unlessRefused } from "../../git/git.ts";
import type { GitPath } from "../../git/paths.ts";
import { asFolder, bytesOf, foldersAbove, fromBytes, gitPathOf, onDisk, toText, withinAny } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { listUncommitted } from "../../git/status.ts";
import { pathsIn } from "../../git/trees.ts";
import { isCache } from "../../project/file-kinds.ts";
import { WITHHELD_NAMED } from "../../state/events.ts";
import { branchOf } from "../../state/run.ts";
import type { Loop } from "../../store/loop.ts";
import { latestRunIn } from "../../store/runs.ts";
import type { OwnershipRecord } from "./rule.ts";
import { ownershipOf, readOwnership, saveOwnership } from "./rule.ts";
import { headAtStandstill } from "./stopped-head.ts";

type List = "ignored" | "theirs" | "generated";

export function recordPaths(loop: Loop, list: List, paths: GitPath[]): void {
  const record = readOwnership(loop);
  if (paths.length) saveOwnership(loop, { ...record, [list]: [...new Set([...record[list], ...paths])] });
}

export function forgetIgnored(loop: Loop, paths: GitPath[]): void {
  const record = readOwnership(loop);
  if (paths.length) saveOwnership(loop, { ...record, ignored: record.ignored.filter((path) => !paths.includes(path)) });
}

/** These files are in git by the user's choice, and stay there. Call after anything that may cover them is recorded. */
export function recordTracked(loop: Loop, paths: GitPath[]): void {
  const record = readOwnership(loop);
  const atRisk = paths.filter(ownershipOf(loop, record).isWithheld);
  saveOwnership(loop, { ...record, tracked: [...(record.tracked ?? []), ...new Set(atRisk)] });
}

/**
 * At the start and on resume: what is ignored now stays out for good, and what the user has put in git stays in. `base` is
 * the commit that a checkout of ours began from.
 */
export async function recordCheckout(loop: Loop, repo: Repo, base?: string): Promise<void> {
  const isFirstLook = !readOwnership(loop).tracked;
  const [{ ignored }, atFirst = [], committed] = await Promise.all([
    listUncommitted(repo),
    base ? unlessRefused(pathsIn(repo, base)) : isFirstLook ? gitPaths(repo, ["ls-files", "-z"]) : [],
    committedWhileStopped(loop, repo),
  ]);
  recordPaths(loop, "ignored", ignored);
  if (isFirstLook) inheritOutput(loop, repo);
  recordTracked(loop, [...atFirst, ...committed]);
}

async function committedWhileStopped(loop: Loop, repo: Repo): Promise<GitPath[]> {
  const { standstill } = loop.lane;
  const stoppedAt =
    standstill && !loop.laneName && (await headAtStandstill(repo, branchOf(loop.run) ?? "HEAD", standstill));
  return stoppedAt ? changedPaths(repo, stoppedAt, "HEAD") : [];
}

/** A story's worktree runs no baseline, and a new run finds what the last one's checks left. */
function inheritOutput(loop: Loop, repo: Repo): void {
  const record = readOwnership(loop);
  const source = loop.laneName ? loop.main : latestRunIn(loop.dir, loop.run.id);
  if (!source) return;
  const ownership = ownershipOf(source);
  const paths = Object.keys(readOwnership(source).written).map(fromBytes);
  const output = loop.laneName ? ownership.trackedOutput() : paths.filter((path) => ownership.of(path) === "output");
  saveOwnership(loop, { ...record, written: { ...stampsOf(repo, output), ...record.written } });
}

/** A commit that came from a remote is not the agent's, and nor is what it adds. */
export async function recordOthersCommits(loop: Loop, repo: Repo, since: string): Promise<void> {
  const range = `${since}..HEAD`;
  const own = new Set((await localCommits(repo, range)).map(({ id }) => id));
  const others = (await commitsIn(repo, range)).filter(({ id }) => !own.has(id));
  if (!others.length) return;
  const args = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--diff-filter=A"];
  recordTracked(loop, await gitPaths(repo, args, { input: others.map(({ id }) => `${id}\n`).join("") }));
}

/** Notes the reports that gates read. `files` are absolute. */
export async function recordReports(loop: Loop, files: string[]): Promise<void> {
  const { repo, run } = loop;
  if (!files.length) return;
  const top = repo?.top ?? loop.dir;
  const known = new Set(readOwnership(loop).generated);
  const paths = files.filter((path) => isInside(top, path)).map((path) => gitPathOf({ top }, path));
  const fresh = paths.filter((path) => !known.has(path));
  if (!fresh.length) return;
  const atStart = new Set(repo && (await unlessRefused(pathsIn(repo, run.first?.tree ?? "HEAD"))));
  recordPaths(loop, "generated", fresh);
  recordTracked(
    loop,
    fresh.filter((path) => atStart.has(path)),
  );
}

/**
 * Runs commands that are not the agent, and notes what they write. A file that they make is their output. A tracked file
 * that they rewrite is so only `isBeforeWork`: later it may follow from the agent's change, as a rebuilt bundle does.
 */
export async function watchingOutput<T>(loop: Loop, isBeforeWork: boolean, commands: () => Promise<T>): Promise<T> {
  const { repo } = loop;
  const before = repo && (await unlessRefused(listUncommitted(repo)));
  if (!repo || !before) return commands();
  const earlier = Object.keys(readOwnership(loop).written).map(fromBytes);
  const stampsBefore = stampsOf(repo, earlier);
  const ownership = ownershipOf(loop);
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
  saveOwnership(loop, { ...readOwnership(loop), written: stampsOf(repo, output) });
  if (rewritten.length) recordTracked(loop, rewritten);
  return result;
}

function stampsOf(repo: Repo, paths: GitPath[]): OwnershipRecord["written"] {
  return Object.fromEntries(paths.map((path) => [bytesOf(path), stampOf(onDisk(repo, path))]));
}

/** Tells the user, once for each, of files that stay out of the commits and that somebody may have meant to keep. */
export function reportWithheld(loop: Loop, paths: GitPath[]): void {
  if (!paths.length) return;
  const { ignored, generated } = readOwnership(loop);
  const [folders, isReport] = [new Set(ignored), withinAny(generated)];
  const isNoise = (path: GitPath) => isReport(path) || isLitter(toText(path)) || isCache(toText(path));
  const outermost = (path: GitPath) =>
    foldersAbove(path)
      .map(asFolder)
      .findLast((folder) => folders.has(folder)) ?? path;
  const known = loop.run.withheld ?? [];
  const names = new Set(paths.filter((path) => !isNoise(path)).map((path) => toText(outermost(path))));
  const fresh = [...names].filter((name) => !known.includes(name));
  if (fresh.length && known.length < WITHHELD_NAMED)
    loop.record({ type: "withheld", paths: fresh.slice(0, WITHHELD_NAMED) });
}
