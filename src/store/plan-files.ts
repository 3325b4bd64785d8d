import { dirname, join, relative } from "node:path";
import { isInside, pathIn, readIfThere } from "../common/files.ts";
import { branchOnDisk } from "../git/history.ts";
import type { GitPath } from "../git/paths.ts";
import { toText } from "../git/paths.ts";
import type { Loop } from "./loop.ts";

export function planPath({ main, home, settings, run }: Loop): string {
  const original = pathIn(home, settings.prd ?? "");
  // A run's own worktree has a copy, and the user's stays as it is.
  if (!run.worktree) return original;
  const copy = join(main.dir, relative(home, original));
  return isInside(run.worktree.top, copy) ? copy : original;
}

export function progressPath(loop: Loop): string {
  return progressBeside(planPath(loop));
}

export function progressBeside(plan: string): string {
  return join(dirname(plan), "progress.txt");
}

/** The plan, and the files that are kept about it. They belong to the run, not to a story. */
export function isPlanPaper(plan: string, path: string): boolean {
  const papers = [plan, progressBeside(plan), join(dirname(plan), ".last-branch"), join(dirname(plan), "archive")];
  return papers.some((paper) => isInside(paper, path)) || /[\\/]tasks[\\/]prd-[^\\/]*\.md$/.test(path);
}

/** The main checkout is on another branch than the plan's, and no story is being worked on there. */
export function isAway({ main }: Loop): boolean {
  const branch = main.run.plan?.branch;
  const head = main.repo && readIfThere(join(main.repo.gitDir, "HEAD"));
  // With a reftable, the file does not tell.
  if (!branch || !main.repo || main.lane.story || head?.includes("/.invalid")) return false;
  return branchOnDisk(main.repo) !== branch;
}

/** Whether a path from the top of a work tree is one of the plan's papers. */
export function paperTest(loop: Loop): (path: GitPath) => boolean {
  const top = loop.main.repo?.top ?? loop.main.dir;
  return (path) => !!loop.settings.prd && isPlanPaper(planPath(loop), join(top, toText(path)));
}
