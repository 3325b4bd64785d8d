import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { decode } from "../../common/encoding.ts";
import { attempt } from "../../common/errors.ts";
import { isInside, pathFrom, readSlice, remove, sizeOf, writeAtomic } from "../../common/files.ts";
import { git } from "../../git/git.ts";
import { headOf, restoreFile } from "../../git/history.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { readPlan } from "../format/file.ts";
import { acceptedPlan } from "./accepted.ts";
import { repoOf } from "./branch.ts";
import { carryOver } from "./progress.ts";

/** Gives a worktree copies of the plan and the progress file for one iteration. */
export async function lendFiles(lane: Loop): Promise<void> {
  await collectFiles(lane);
  const progress = progressPath(lane);
  writeAtomic(lane.path("lent-progress"), wholeFile(progress), { durable: false });
  for (const path of [planPath(lane), progress].filter((each) => existsSync(each))) {
    const copy = copyIn(lane, path);
    if (!copy) continue;
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(path, copy);
  }
}

/** Takes the agent's notes to the real progress file, clears the copies away, and returns the flags that it set. */
export async function collectFiles(lane: Loop): Promise<string[]> {
  const lent = lane.path("lent-progress");
  const [plan, progress] = [planPath(lane), progressPath(lane)].map((path) => copyIn(lane, path));
  if (!existsSync(lent) || !plan || !progress) return [];
  const passed = new Set(
    acceptedPlan(lane)
      .stories.filter((story) => story.passes)
      .map((story) => story.id),
  );
  const flagged = attempt(() => readPlan(plan))?.stories.filter((story) => story.passes && !passed.has(story.id)) ?? [];
  await lane.inTurn(async () => {
    carryOver(progressPath(lane), decode(wholeFile(lent)).text, decode(wholeFile(progress)).text);
    remove(lent);
  });
  await clearCopies(lane);
  return flagged.map((story) => story.id);
}

/** Only the main tree writes these two files, so a story's commit must not touch them. */
export async function clearCopies(lane: Loop): Promise<void> {
  const repo = repoOf(lane);
  const base = await git(repo, ["merge-base", "HEAD", await headOf(repoOf(lane.main))]);
  for (const copy of [planPath(lane), progressPath(lane)].flatMap((path) => copyIn(lane, path) ?? [])) {
    await restoreFile(repo, base, pathFrom(repo.top, copy));
  }
}

function copyIn(lane: Loop, path: string): string | undefined {
  const { top } = repoOf(lane.main);
  return isInside(top, path) ? join(repoOf(lane).top, pathFrom(top, path)) : undefined;
}

function wholeFile(path: string): Buffer {
  return existsSync(path) ? readSlice(path, 0, sizeOf(path)) : Buffer.alloc(0);
}
