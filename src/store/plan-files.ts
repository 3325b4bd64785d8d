import { dirname, join, resolve } from "node:path";
import { isInside } from "../common/files.ts";
import type { Loop } from "./loop.ts";

export function planPath({ main, settings }: Loop): string {
  return resolve(main.dir, settings.prd ?? "");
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
