import { existsSync, realpathSync, statSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError, messageOf } from "../common/errors.ts";
import { listFolder, pathFrom, readIfThere, remove, rename, writeAtomic } from "../common/files.ts";
import { timestamp } from "../common/units.ts";
import { git } from "./git.ts";
import { findRepo, type Repo } from "./repo.ts";

/** Detached, and with a reflog whatever the user's settings, since that tells which commits were made there. */
async function addEmptyWorktree(repo: Repo, path: string, commit: string): Promise<Repo> {
  const add = ["worktree", "add", "--force", "--force", "--detach", "--no-checkout", path, commit];
  await git(repo, ["-c", "core.logAllRefUpdates=true", ...add]);
  const added = { ...repo, top: path, gitDir: findRepo(path)?.gitDir ?? "" };
  // git-crypt looks for its key in each worktree's own git folder.
  const key = [repo.gitDir, repo.common].map((folder) => join(folder, "git-crypt")).find((each) => existsSync(each));
  if (key) symlinkSync(realpathSync(key), join(added.gitDir, "git-crypt"), "junction");
  return added;
}

export async function addWorktree(repo: Repo, path: string, commit: string): Promise<void> {
  const added = await addEmptyWorktree(repo, path, commit);
  await git(added, ["reset", "--quiet", "--hard"]).catch((error: unknown) => {
    if (!/filter/.test(messageOf(error))) throw error;
    throw new InputError(
      `A filter of git's does not work in a second checkout: ${messageOf(error)}. Unlock or install it, or run without --worktree and --parallel.`,
    );
  });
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
  const { gitDir } = await addEmptyWorktree(repo, spare, commit);
  joinTo(gitDir, link);
  remove(spare);
  await git({ ...repo, top: worktree, gitDir }, ["reset", "--quiet"]);
}

function joinTo(record: string, link: string): void {
  writeAtomic(link, `gitdir: ${record}\n`);
  writeAtomic(join(record, "gitdir"), `${link}\n`);
}
