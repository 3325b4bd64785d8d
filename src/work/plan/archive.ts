import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { readIfThere, remove, removeIfEmpty, rename, writeAtomic } from "../../common/files.ts";
import { slug } from "../../common/text.ts";
import { timestamp } from "../../common/units.ts";
import type { Checkout } from "../../store/checkout.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { runsAround } from "../../store/runs.ts";
import { acceptedPath } from "./accepted.ts";
import { NEW_PROGRESS } from "./progress.ts";

/** Copies files into a new folder under archive/, beside the plan, and returns that folder. */
export function archive(plan: string, label: string, files: Record<string, string>): string {
  const folder = join(dirname(plan), "archive", `${timestamp()}-${slug(label.replace(/^ralph\//, ""))}`);
  mkdirSync(folder, { recursive: true });
  for (const [name, from] of Object.entries(files)) if (existsSync(from)) copyFileSync(from, join(folder, name));
  return folder;
}

/** A plan for a new branch begins a new progress file. */
export function archiveEarlierProgress(checkout: Checkout, branch: string): void {
  const progress = progressPath(checkout.loop);
  const earlier = runsAround(checkout.loop.home).find(
    (other) => other.run.id !== checkout.run.id && other.run.plan && progressPath(other) === progress,
  );
  // snarktank's script keeps the name in .last-branch.
  const previous = earlier?.run.plan?.branch ?? readIfThere(join(dirname(progress), ".last-branch"))?.trim();
  if (!previous || previous === branch || !existsSync(progress)) return;
  const plan = earlier ? { [basename(planPath(earlier))]: acceptedPath(earlier) } : {};
  const folder = archive(planPath(checkout.loop), previous, { "progress.txt": progress, ...plan });
  writeAtomic(progress, NEW_PROGRESS);
  checkout.loop.undoSteps?.push(() => {
    rename(join(folder, "progress.txt"), progress);
    remove(folder);
    removeIfEmpty(dirname(folder));
  });
  checkout.notice(`The progress of ${previous} is archived in ${folder}`);
}
