import { lstatSync, mkdirSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { leadsOut, listFolder, remove, removeIfEmpty } from "../../common/files.ts";
import { gitMaybe } from "../../git/git.ts";
import type { GitPath } from "../../git/paths.ts";
import { filesUnder, onDisk, toText } from "../../git/paths.ts";
import { moveFile } from "../../git/swap.ts";
import type { Loop } from "../../store/loop.ts";
import { WORKTREES } from "../../store/places.ts";
import { homeOf } from "../places.ts";

/** Of a story's worktree, or with no name the run's own. */
export function worktreePath({ run, repo }: Loop, name: string): string | undefined {
  return name ? repo && join(repo.top, WORKTREES, run.id, name) : run.worktree?.top;
}

/** Where the files of a removed worktree are kept. */
export function keptFolder(main: Loop, name: string): string {
  return main.path("kept", name);
}

/** The act of a takeback, which may be repeated. */
export async function deleteWorktree(main: Loop, name: string, keep: GitPath[]): Promise<void> {
  const top = worktreePath(main, name);
  if (!top) return;
  moveOut(top, keep, keptFolder(main, name));
  const folders = name ? [top, homeOf(top), main.path("lanes", name)] : [main.run.worktree?.folder ?? top];
  for (const folder of folders) remove(folder);
  if (main.homeRepo) await gitMaybe(main.homeRepo, ["worktree", "remove", "--force", "--force", top]);
  if (name) return tidyAround(top);
  for (const file of ["given.json", "index"]) remove(main.path(file));
  main.forgetRepo();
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
