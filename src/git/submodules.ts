import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { gitMaybe } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { absolutePath, bytesOf, filesUnder, fromBytes, toText, withoutSlash } from "./paths.ts";
import type { Repo } from "./repo.ts";
import { findRepo } from "./repo.ts";
import type { Uncommitted } from "./status.ts";
import { listUncommitted } from "./status.ts";

export function submodulesOf(repo: Repo): GitPath[] {
  const listed = orUndefined(() => readFileSync(join(repo.top, ".gitmodules"), "latin1")) ?? "";
  return [...listed.matchAll(/^[ \t]*path *= *(.*\S)/gm)].map(([, path]) => fromBytes(`${path}/`));
}

/** A submodule's repository; undefined if it is not checked out. */
export function repoAt(repo: Repo, folder: GitPath): Repo | undefined {
  const top = absolutePath(repo, withoutSlash(folder));
  const inner = existsSync(join(top, ".git")) ? findRepo(top) : undefined;
  return inner?.top === top ? { ...inner, limits: repo.limits } : undefined;
}

/** The files in a submodule that none of its commits holds, by their paths in the outer repository. */
export async function uncommittedInSubmodule(repo: Repo, folder: GitPath): Promise<Uncommitted> {
  const inner = repoAt(repo, folder);
  if (!inner) return { changed: [], untracked: filesUnder(repo, folder), ignored: [] };
  const { changed, untracked, ignored } = await listUncommitted(inner);
  const outer = (paths: GitPath[]) => paths.map((path) => fromBytes(bytesOf(folder) + bytesOf(path)));
  return { changed: outer(changed), untracked: outer(untracked), ignored: outer(ignored) };
}

/** Whether a submodule has commits that no remote has, besides the one that `base` points to. */
export async function hasOwnCommits(repo: Repo, folder: GitPath, base: string): Promise<boolean> {
  const inner = repoAt(repo, folder);
  if (!inner) return false;
  const known = ["--remotes", "--tags", (await pointerIn(repo, base, folder)) ?? []].flat();
  return !!(await gitMaybe(inner, ["rev-list", "-1", "--ignore-missing", "HEAD", "--branches", "--not", ...known]));
}

export function pointerIn(repo: Repo, commit: string, folder: GitPath): Promise<string | undefined> {
  return gitMaybe(repo, ["rev-parse", "--verify", "--quiet", `${commit}:${toText(withoutSlash(folder))}`]);
}
