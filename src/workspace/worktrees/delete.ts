import { lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { leadsOut, listFolder, remove, removeIfEmpty } from "../../common/files.ts";
import { gitMaybe } from "../../git/git.ts";
import type { GitPath } from "../../git/paths.ts";
import { filesUnder, onDisk, toText } from "../../git/paths.ts";
import { moveFile } from "../../git/swap.ts";
import type { Checkout } from "../../store/checkout.ts";
import { homeOf, worktreeFolderOf } from "../places.ts";

/** Where the files of a removed worktree are kept. */
export function keptFolder({ loop, name }: Checkout): string {
  return loop.path("kept", name);
}

/** Deletes the folders, with nothing journalled and only `keep` saved. It may be repeated after a crash. */
export async function deleteWorktreeFolders(checkout: Checkout, keep: GitPath[] = []): Promise<void> {
  const { loop, name, worktree } = checkout;
  if (!worktree) return;
  moveOut(worktree, keep, keptFolder(checkout));
  const around = name
    ? [homeOf(worktree), checkout.path()]
    : [worktreeFolderOf(loop) ?? worktree, checkout.path("given.json"), checkout.path("index")];
  for (const path of [worktree, ...around]) remove(path);
  if (loop.homeRepo) await gitMaybe(loop.homeRepo, ["worktree", "remove", "--force", "--force", worktree]);
  if (name) tidyAround(worktree);
  checkout.forgetRepo();
}

function moveOut(top: string, paths: GitPath[], folder: string): void {
  const files = paths.flatMap((path) => filesUnder({ top }, path));
  // They may be secrets.
  if (files.length) mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const path of files.filter((each) => !leadsOut(top, toText(each)))) {
    let target = onDisk({ top: folder }, path);
    // A story that is done again leaves a second file of that name.
    while (lstatSync(target, { throwIfNoEntry: false })) target = Buffer.concat([target, Buffer.from("~")]);
    moveFile(onDisk({ top }, path), target);
  }
}

function tidyAround(worktree: string): void {
  const beside = listFolder(dirname(worktree)).map((name) => join(dirname(worktree), name));
  // Links to the project's neighbours, which the last worktree takes with it.
  if (beside.every((path) => lstatSync(path).isSymbolicLink())) for (const link of beside) unlinkSync(link);
  for (const folder of [dirname(worktree), dirname(dirname(worktree))]) removeIfEmpty(folder);
}
