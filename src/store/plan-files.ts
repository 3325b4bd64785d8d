import { dirname, join, resolve } from "node:path";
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
