import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { listFolder, pathFrom, readIfThere, remove, rename, writeAtomic } from "../common/files.ts";
import { timestamp } from "../common/units.ts";
import { git } from "./git.ts";
import { findRepo, type Repo } from "./repo.ts";

/** Detached, and with a reflog whatever the user's settings, since that tells which commits were made there. */
export async function addWorktree(repo: Repo, path: string, commit: string, ...flags: string[]): Promise<void> {
  const add = ["worktree", "add", "--force", "--force", "--detach", ...flags, path, commit];
  await git(repo, ["-c", "core.logAllRefUpdates=true", ...add]);
}

/**
 * A worktree and its repository name each other by absolute paths, which a renamed or copied project breaks. This joins
 * them again, and touches no file. If git has forgotten the worktree, its HEAD becomes `commit`.
 */
export async function reattach(repo: Repo, worktree: string, commit: string): Promise<void> {
  const link = join(worktree, ".git");
  const records = listFolder(join(repo.common, "worktrees")).map((name) => join(repo.common, "worktrees", name));
  const tail = `/${pathFrom(repo.top, link)}`;
  const pointerOf = (record: string) => readIfThere(join(record, "gitdir"))?.trim().replaceAll("\\", "/") ?? "";
  const record = records.find((each) => pointerOf(each).endsWith(tail) || resolve(each, pointerOf(each)) === link);
  if (record && findRepo(worktree)?.gitDir === record && resolve(record, pointerOf(record)) === link) return;

  // An agent may have put a repository of its own in its place.
  if (statSync(link, { throwIfNoEntry: false })?.isDirectory()) rename(link, `${worktree}.git-${timestamp()}`);
  if (record) return joinTo(record, link);
  const spare = `${worktree}.new`;
  remove(spare);
  await addWorktree(repo, spare, commit, "--no-checkout");
  const gitDir = findRepo(spare)?.gitDir ?? "";
  joinTo(gitDir, link);
  remove(spare);
  await git({ ...repo, top: worktree, gitDir }, ["reset", "--quiet"]);
}

function joinTo(record: string, link: string): void {
  writeAtomic(link, `gitdir: ${record}\n`);
  writeAtomic(join(record, "gitdir"), `${link}\n`);
}
