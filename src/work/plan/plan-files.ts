import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../common/encoding.ts";
import { orUndefined } from "../../common/errors.ts";
import {
  isInside,
  leadsOut,
  pathFrom,
  readSlice,
  remove,
  sizeOf,
  writeAtomic,
  writeWithin,
} from "../../common/files.ts";
import { fileAt, restoreFile } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { gitPathOf } from "../../git/paths.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import { acceptedPlan, livePlanFiles, planAt } from "./accepted.ts";
import { carryOver } from "./progress.ts";
import { storyBase } from "./story-base.ts";

/** Gives a worktree copies of the plan and the progress file for one iteration. */
export async function copyPlanIn(checkout: Checkout): Promise<void> {
  await collectPlanEdits(checkout);
  const progress = await liveProgress(checkout.loop);
  writeAtomic(checkout.path("lent-progress"), wholeFile(progress), { durable: false });
  writePlanFilesIn(checkout);
}

/** Puts the plan and the progress file in a worktree as the run has them. Returns their paths from its top. */
export function writePlanFilesIn(checkout: Checkout): GitPath[] {
  const live = livePlanFiles(checkout.loop);
  const pairs = [
    [live.plan, copyIn(checkout, planPath(checkout.loop))],
    [live.progress, copyIn(checkout, progressPath(checkout.loop))],
  ];
  return pairs.flatMap(([source = "", copy]) => {
    if (!copy || !existsSync(source)) return [];
    writeWithin(repoOf(checkout).top, pathFrom(repoOf(checkout).top, copy), readFileSync(source));
    return gitPathOf(repoOf(checkout), copy);
  });
}

/** The progress file to write to. When the user leaves the plan's branch, ours begins as the branch has it. */
export async function liveProgress(loop: Loop): Promise<string> {
  const { progress } = livePlanFiles(loop);
  const standIn = loop.path("progress.txt");
  if (progress !== standIn) remove(standIn);
  else if (!existsSync(standIn)) {
    const repo = repoOf(loop.main);
    const committed = await fileAt(repo, await branchTip(loop), gitPathOf(repo, progressPath(loop)));
    if (committed) writeAtomic(standIn, committed);
  }
  return progress;
}

/** Takes the agent's notes to the real progress file, clears the copies away, and returns the flags that it set. */
export async function collectPlanEdits(checkout: Checkout): Promise<string[]> {
  const lent = checkout.path("lent-progress");
  const [plan, progress] = [planPath(checkout.loop), progressPath(checkout.loop)].map((path) => copyIn(checkout, path));
  if (!existsSync(lent) || !plan || !progress) return [];
  const passed = new Set(
    acceptedPlan(checkout.loop)
      .stories.filter((story) => story.passes)
      .map((story) => story.id),
  );
  const flagged =
    orUndefined(() => planAt(checkout.loop, plan))?.stories.filter((story) => story.passes && !passed.has(story.id)) ??
    [];
  await checkout.loop.inTurn(async () => {
    const [given = "", returned = ""] = await masked(
      checkout.loop,
      [lent, progress].map((path) => decode(wholeFile(path)).text),
    );
    carryOver(await liveProgress(checkout.loop), given, returned);
    remove(lent);
  });
  await clearCopies(checkout);
  return flagged.map((story) => story.id);
}

/** Only the main tree writes these two files, so a story's commit must not touch them. */
export async function clearCopies(checkout: Checkout): Promise<void> {
  const repo = repoOf(checkout);
  const base = await storyBase(checkout);
  for (const copy of [planPath(checkout.loop), progressPath(checkout.loop)].flatMap(
    (path) => copyIn(checkout, path) ?? [],
  )) {
    await restoreFile(repo, base, gitPathOf(repo, copy));
  }
}

function copyIn(checkout: Checkout, path: string): string | undefined {
  const { top } = repoOf(checkout.loop.main);
  const isWithin = isInside(top, path) && !leadsOut(repoOf(checkout).top, pathFrom(top, path));
  return isWithin ? join(repoOf(checkout).top, pathFrom(top, path)) : undefined;
}

function wholeFile(path: string): Buffer {
  return existsSync(path) ? readSlice(path, 0, sizeOf(path)) : Buffer.alloc(0);
}
