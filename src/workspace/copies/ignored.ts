import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import { isInside, parentsOf, pathFrom, readText } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { unixLines } from "../../common/text.ts";
import { gitList, isTracked } from "../../git/git.ts";
import { hooksOf } from "../../git/hooks.ts";
import type { Repo } from "../../git/repo.ts";
import { isDependency, isRalphsOwn } from "../../project/file-kinds.ts";

/** A file or a folder that git leaves out of a new checkout. */
export interface IgnoredEntry {
  /** From the top of the work tree. */
  path: string;
  /** Where it really is. */
  source: string;
}

const NEVER_COPIED = /(^|\/)(__pycache__|\.claude\/worktrees)(\/|$)/;
const LIST = ["ls-files", "-z", "--others", "--ignored", "--directory"];

/**
 * What a checkout needs besides the tracked files, dependencies first. `extra` are paths that a snapshot skipped.
 * A .worktreeinclude, which is Claude Code's convention, narrows it to dependencies and what that file lists.
 */
export async function ignoredEntries(repo: Repo, extra: string[] = []): Promise<IgnoredEntry[]> {
  const ignored = outermost(await gitList(repo, [...LIST, "--exclude-standard"]));
  const dependencies = ignored.filter((path) => isDependency(repo.top, path));
  const others = ignored.filter((path) => !isDependency(repo.top, path));
  const wanted = [...dependencies, ...extra, ...(await narrowToIncluded(repo, others))];
  return entriesAt(repo, wanted);
}

export function entriesAt(repo: Repo, paths: string[]): IgnoredEntry[] {
  return outermost(paths)
    .filter((path) => !NEVER_COPIED.test(path) && !isRalphsOwn(path))
    .map((path) => ({ path, source: sourceOf(repo, path) }));
}

/** The user's commit hooks, where they lie in an ignored folder of the work tree, as husky's do. */
export async function ignoredHooks(repo: Repo): Promise<IgnoredEntry[]> {
  const { folder } = await hooksOf(repo);
  const path = pathFrom(repo.top, folder);
  if (!isInside(repo.top, folder) || isInside(repo.common, folder) || !existsSync(folder)) return [];
  return (await isTracked(repo, folder)) ? [] : [{ path, source: folder }];
}

async function narrowToIncluded(repo: Repo, ignored: string[]): Promise<string[]> {
  const file = readText(join(repo.top, ".worktreeinclude"), LIMITS.settings);
  if (!file) return ignored;
  // Given one by one, since git reads a file of patterns only as UTF-8.
  const lines = unixLines(file.text).split("\n");
  const patterns = lines.map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));
  if (!patterns.length) return [];
  const listed = outermost(await gitList(repo, [...LIST, ...patterns.map((pattern) => `--exclude=${pattern}`)]));
  const within = (folders: string[]) => (path: string) => folders.some((folder) => `${path}/`.startsWith(`${folder}/`));
  return [...listed.filter(within(ignored)), ...ignored.filter(within(listed))];
}

/** Git lists a folder and may list what is in it too. */
function outermost(entries: string[]): string[] {
  const paths = new Set(entries.map((entry) => entry.replace(/\/$/, "")));
  return [...paths].filter((path) => !parentsOf(path).some((parent) => paths.has(parent)));
}

/** A link to dependencies elsewhere is copied as what it points to, so that nothing is written through it. */
function sourceOf(repo: Repo, path: string): string {
  const full = join(repo.top, path);
  const real = orUndefined(() => realpathSync(full)) ?? full;
  const borrowed = !isInside(repo.top, real) && isDependency(repo.top, path);
  return borrowed ? real : full;
}
