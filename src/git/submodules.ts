import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { leadsOut, listFolder, remove } from "../common/files.ts";
import { madeHere } from "./commits.ts";
import { git, gitMaybe, unlessRefused } from "./git.ts";
import { headOf } from "./history.ts";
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

export function isRepository(repo: Repo, folder: GitPath): boolean {
  return existsSync(join(absolutePath(repo, folder), ".git"));
}

/** A submodule's repository; undefined if it is not checked out. */
export function repoAt(repo: Repo, folder: GitPath): Repo | undefined {
  const top = absolutePath(repo, withoutSlash(folder));
  const inner = isRepository(repo, folder) ? findRepo(top) : undefined;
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

export async function checkedOutAt(repo: Repo, folder: GitPath): Promise<string | undefined> {
  const inner = repoAt(repo, folder);
  return inner && unlessRefused(headOf(inner));
}

/** Whether a submodule has commits that no remote has, besides the one that `base` points to. */
export function hasOwnCommits(repo: Repo, folder: GitPath, base: string): Promise<boolean> {
  return isUnpublished(repo, folder, base, ["HEAD", "--branches"]);
}

/** Whether it is on such a commit, and made that itself: one that was fetched may have no name. */
export async function isOnOwnCommit(repo: Repo, folder: GitPath, base: string): Promise<boolean> {
  const inner = repoAt(repo, folder);
  if (!inner || !(await isUnpublished(repo, folder, base, ["HEAD"]))) return false;
  return (await madeHere(inner)).has((await checkedOutAt(repo, folder)) ?? "");
}

async function isUnpublished(repo: Repo, folder: GitPath, base: string, tips: string[]): Promise<boolean> {
  const inner = repoAt(repo, folder);
  if (!inner) return false;
  const known = ["--remotes", "--tags", (await pointerIn(repo, base, folder)) ?? (await pointersIn(repo, base))].flat();
  return !!(await gitMaybe(inner, ["rev-list", "-1", "--ignore-missing", ...tips, "--not", ...known]));
}

/** For a submodule that may have had another path. */
async function pointersIn(repo: Repo, tree: string): Promise<string[]> {
  const folders = (await gitMaybe(repo, ["ls-tree", "-r", "-d", tree])) ?? "";
  return [...folders.matchAll(/^\d+ commit (\w+)/gm)].map(([, id = ""]) => id);
}

/** When a submodule last went to another commit. */
export function movedAt(repo: Repo, folder: GitPath): number | undefined {
  const inner = repoAt(repo, folder);
  return inner && orUndefined(() => statSync(join(inner.gitDir, "logs", "HEAD")).mtimeMs);
}

export function pointerIn(repo: Repo, commit: string, folder: GitPath): Promise<string | undefined> {
  return gitMaybe(repo, ["rev-parse", "--verify", "--quiet", `${commit}:${toText(withoutSlash(folder))}`]);
}

/** Checks out, with no network, each submodule that `origin` has checked out. A clone borrows that one's objects. */
export async function fillSubmodules(repo: Repo, origin: Repo): Promise<GitPath[]> {
  const unfilled: GitPath[] = [];
  for (const folder of submodulesOf(repo)) {
    const [source, commit] = [repoAt(origin, folder), await pointerIn(repo, "HEAD", folder)];
    const top = absolutePath(repo, withoutSlash(folder));
    if (!source || !commit || listFolder(top).length || leadsOut(repo.top, toText(folder))) continue;
    const inner = { top, gitDir: join(top, ".git"), common: join(top, ".git"), limits: repo.limits };
    const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined };
    const fill = async () => {
      await git(repo, ["clone", "--quiet", "--shared", "--no-checkout", "--", source.common, top], { env });
      await git(inner, ["checkout", "--quiet", "--detach", commit]);
      const url = await gitMaybe(source, ["config", "remote.origin.url"]);
      if (url) await git(inner, ["config", "remote.origin.url", url]);
      return fillSubmodules(inner, source);
    };
    const within = await unlessRefused(fill());
    if (!within) for (const name of listFolder(top)) remove(join(top, name));
    unfilled.push(...(within?.map((path) => fromBytes(bytesOf(folder) + bytesOf(path))) ?? [folder]));
  }
  return unfilled;
}

/** Puts those submodules that are among some paths on the commits that HEAD points to, where they have them. */
export async function followPointers(repo: Repo, paths: GitPath[]): Promise<void> {
  for (const folder of submodulesOf(repo).filter((each) => paths.includes(withoutSlash(each)))) {
    const [inner, commit] = [repoAt(repo, folder), await pointerIn(repo, "HEAD", folder)];
    if (inner && commit) await gitMaybe(inner, ["checkout", "--quiet", "--detach", commit]);
  }
}
