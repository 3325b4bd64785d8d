import { dirname, join, relative } from "node:path";
import { isInside, leadsOut, pathFrom, pathIn, readIfThere } from "../common/files.ts";
import { branchOnDisk } from "../git/history.ts";
import type { GitPath } from "../git/paths.ts";
import { absolutePath, gitPathOf } from "../git/paths.ts";
import { scoreCommand } from "../options/table.ts";
import type { Loop } from "./loop.ts";

/** From the plan's folder. An archive is one of ours, or of snarktank's script: the folder may hold the project's own code too. */
const NOTES =
  /^(progress\.txt|\.last-branch|archive\/(\d{8}-\d{6}-[^/]*\/[^/]+|\d{4}-\d\d-\d\d-[^/]*\/(prd\.json|progress\.txt)))$/;
/** What /ralph-prd writes. */
const PLAN_SOURCE = /^tasks\/prd-[^/]*\.md$/;

export function planPath(loop: Loop): string {
  const { home, settings, run } = loop;
  const original = pathIn(home, settings.prd ?? "");
  // A run's own worktree has a copy, and the user's stays as it is.
  if (!run.worktree) return original;
  const copy = join(loop.main.dir, relative(home, original));
  const { top } = run.worktree;
  return isInside(top, copy) && !leadsOut(top, pathFrom(top, copy)) ? copy : original;
}

export function progressPath(loop: Loop): string {
  return progressBeside(planPath(loop));
}

export function progressBeside(plan: string): string {
  return join(dirname(plan), "progress.txt");
}

/** The plan, and the files that are kept about it. They belong to the run, not to a story. All three paths are absolute. */
export function isPlanNote(dir: string, plan: string, path: string): boolean {
  if (path === plan) return true;
  return NOTES.test(pathFrom(dirname(plan), path)) || PLAN_SOURCE.test(pathFrom(dir, path));
}

/** The main checkout is on another branch than the plan's, and no story is being worked on there. */
export function isAway(loop: Loop): boolean {
  const branch = loop.run.plan?.branch;
  const head = loop.main.repo && readIfThere(join(loop.main.repo.gitDir, "HEAD"));
  // With a reftable, the file does not tell.
  if (!branch || !loop.main.repo || loop.main.lane.story || head?.includes("/.invalid")) return false;
  return branchOnDisk(loop.main.repo) !== branch;
}

/** Whether a file is one of a plan's notes, or the log that a climb's agents keep. */
export function noteTest(loop: Loop): (path: GitPath) => boolean {
  const { settings } = loop;
  const top = loop.run.worktree?.top ?? loop.main.repo?.top ?? loop.main.dir;
  if (settings.prd) {
    const plan = planPath(loop);
    return (path) => isPlanNote(loop.main.dir, plan, absolutePath({ top }, path));
  }
  const log = scoreCommand(settings) && gitPathOf({ top }, join(loop.main.dir, "progress.txt"));
  return (path) => path === log;
}
