import { existsSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { leadsOut, readIfThere, realFolder, remove, writeAtomic, writeWithin } from "../common/files.ts";
import { bytesFrom, git, gitMaybe, unlessRefused } from "./git.ts";
import type { GitPath } from "./paths.ts";
import { onDisk, toText } from "./paths.ts";
import type { Repo } from "./repo.ts";

export function headOf(repo: Repo): Promise<string> {
  return tipOf(repo, branchOnDisk(repo));
}

/** Of a branch, or with none, of HEAD. */
export async function tipOf(repo: Repo, branch?: string): Promise<string> {
  const known = commitOnDisk(repo, branch ?? branchOnDisk(repo));
  return known ?? git(repo, ["rev-parse", "--verify", branch ? `refs/heads/${branch}` : "HEAD"]);
}

/** Of a branch that has a file of its own, or with none, of a HEAD that is detached. */
function commitOnDisk(repo: Repo, branch?: string): string | undefined {
  const file = branch ? join(repo.common, "refs", "heads", branch) : join(repo.gitDir, "HEAD");
  return /^[0-9a-f]{40,}$/.exec(readIfThere(file)?.trim() ?? "")?.[0];
}

export async function currentBranch(repo: Repo): Promise<string | undefined> {
  const isDetached = !!commitOnDisk(repo);
  if (isDetached) return undefined;
  return branchOnDisk(repo) ?? (await gitMaybe(repo, ["symbolic-ref", "HEAD"]))?.replace("refs/heads/", "");
}

/** Each story asks several times, and this spares starting git. A reftable repository has ".invalid" here. */
export function branchOnDisk(repo: Repo): string | undefined {
  return /^ref: refs\/heads\/([^.].*)/.exec(readIfThere(join(repo.gitDir, "HEAD")) ?? "")?.[1];
}

export async function branchExists(repo: Repo, name: string): Promise<boolean> {
  return !!(await unlessRefused(tipOf(repo, name)));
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

/** A commit for safe keeping. It moves no branch. */
export function commitTree(repo: Repo, tree: string, parents: string[], message: string): Promise<string> {
  return git(repo, ["commit-tree", "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent]), tree], {
    input: message,
  });
}

/** A file's bytes in a commit; undefined if it is not there. */
export function fileAt(repo: Repo, commit: string, path: GitPath): Promise<Buffer | undefined> {
  return unlessRefused(bytesFrom(repo, ["cat-file", "--filters", `${commit}:${toText(path)}`]));
}

/** Makes a file as a commit has it, which may be absent. The index is not touched, and no link is followed. */
export async function restoreFile(repo: Repo, commit: string, path: GitPath): Promise<void> {
  if (leadsOut(repo.top, toText(path))) return;
  const entry = await gitMaybe(repo, ["--literal-pathspecs", "ls-tree", commit, "--", toText(path)]);
  const content = entry ? await fileAt(repo, commit, path) : undefined;
  const isLink = entry?.startsWith("120000");
  if (content && !isLink) return writeWithin(repo.top, toText(path), content);
  remove(onDisk(repo, path));
  if (content) symlinkSync(content, onDisk(repo, path));
}

/** Makes the index agree with a commit on these paths. The files are not touched. */
export async function stagePathsFrom(repo: Repo, commit: string, paths: GitPath[]): Promise<void> {
  const args = ["--literal-pathspecs", "reset", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (paths.length) await git(repo, args, { paths });
}

export async function isAncestor(repo: Repo, commit: string, of: string): Promise<boolean> {
  return (await gitMaybe(repo, ["merge-base", "--is-ancestor", commit, of])) !== undefined;
}

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** The git command that has stopped half way here, if one has. A reftable holds some of its signs in place of files. */
export async function operationInProgress(repo: Repo): Promise<string | undefined> {
  const isReftable = existsSync(join(repo.common, "reftable"));
  for (const [sign, operation] of Object.entries(OPERATIONS)) {
    if (existsSync(join(repo.gitDir, sign))) return operation;
    if (isReftable && sign.endsWith("_HEAD") && (await gitMaybe(repo, ["rev-parse", "--verify", "--quiet", sign])))
      return operation;
  }
  return undefined;
}

/** The work tree that has a branch checked out, if one has. */
export async function checkedOutIn(repo: Repo, branch: string): Promise<string | undefined> {
  const path = await git(repo, ["for-each-ref", "--format=%(worktreepath)", `refs/heads/${branch}`]);
  return path ? realFolder(resolve(path)) : undefined;
}

export async function isBranchName(repo: Repo, name: string): Promise<boolean> {
  return (await gitMaybe(repo, ["check-ref-format", "--branch", name])) === name;
}

/** For a name that never moves. Each snapshot needs one, and writing its file spares starting git. */
export async function createRef(repo: Repo, name: string, object: string): Promise<void> {
  const write = () => {
    writeAtomic(join(repo.common, name), `${object}\n`, { durable: false });
    return true;
  };
  // Git may be packing the refs, and remove the folder meanwhile.
  if (existsSync(join(repo.common, "reftable")) || !orUndefined(write)) await git(repo, ["update-ref", name, object]);
}

/** The tip of a branch that only a remote has, as of the last fetch. */
export async function remoteTipOf(repo: Repo, branch: string): Promise<string | undefined> {
  const listed = await git(repo, ["for-each-ref", "--format=%(objectname) %(refname)", `refs/remotes/*/${branch}`]);
  const lines = listed.split("\n");
  return (
    (lines.find((line) => line.endsWith(` refs/remotes/origin/${branch}`)) ?? lines[0])?.split(" ")[0] || undefined
  );
}
