import { git, gitList, gitMaybe } from "./git.ts";
import type { Repo } from "./repo.ts";

export function headOf(repo: Repo): Promise<string> {
  return git(repo, ["rev-parse", "--verify", "HEAD"]);
}

export function currentBranch(repo: Repo): Promise<string | undefined> {
  return gitMaybe(repo, ["symbolic-ref", "HEAD"]).then((ref) => ref?.replace("refs/heads/", ""));
}

export async function branchExists(repo: Repo, name: string): Promise<boolean> {
  return !!(await gitMaybe(repo, ["rev-parse", "--verify", `refs/heads/${name}`]));
}

/** The name itself if it is free, else with the first free number after it. */
export async function freeBranch(repo: Repo, name: string): Promise<string> {
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? name : `${name}-${count}`;
    if (!(await branchExists(repo, candidate))) return candidate;
  }
}

/** Whether any commit after `since`, up to HEAD, is on a remote. */
export async function anyPushed(repo: Repo, since: string): Promise<boolean> {
  const count = (...more: string[]) => git(repo, ["rev-list", "--count", `${since}..HEAD`, ...more]);
  return (await count()) !== (await count("--not", "--remotes"));
}

/** Paths with uncommitted changes, untracked ones included, from the top of the work tree. */
export async function dirtyPaths(repo: Repo): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=dirty"];
  return (await gitList(repo, args)).map((entry) => entry.slice(3));
}

/** A commit for safe keeping. It moves no branch. */
export function commitTree(repo: Repo, tree: string, parent: string, message: string): Promise<string> {
  return git(repo, ["commit-tree", "--no-gpg-sign", "-p", parent, tree], { input: message });
}

/** A file's bytes in a commit; undefined if it is not there. */
export async function fileAt(repo: Repo, commit: string, path: string): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  const stream = (chunk: Buffer) => chunks.push(chunk);
  const found = await gitMaybe(repo, ["cat-file", "--filters", `${commit}:${path}`], { stream });
  return found === undefined ? undefined : Buffer.concat(chunks);
}
