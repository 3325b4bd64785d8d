import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../common/encoding.ts";
import { attempt } from "../../common/errors.ts";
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
import type { Loop } from "../../store/loop.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import { acceptedPlan, livePapers, planAt } from "./accepted.ts";
import { carryOver } from "./progress.ts";
import { storyBase } from "./story-base.ts";

/** Gives a worktree copies of the plan and the progress file for one iteration. */
export async function lendFiles(lane: Loop): Promise<void> {
  await collectFiles(lane);
  const progress = await liveProgress(lane);
  writeAtomic(lane.path("lent-progress"), wholeFile(progress), { durable: false });
  copyPapersIn(lane);
}

/** Puts the plan and the progress file in a worktree as the run has them. Returns their paths from its top. */
export function copyPapersIn(lane: Loop): GitPath[] {
  const live = livePapers(lane);
  const pairs = [
    [live.plan, copyIn(lane, planPath(lane))],
    [live.progress, copyIn(lane, progressPath(lane))],
  ];
  return pairs.flatMap(([source = "", copy]) => {
    if (!copy || !existsSync(source)) return [];
    writeWithin(repoOf(lane).top, pathFrom(repoOf(lane).top, copy), readFileSync(source));
    return gitPathOf(repoOf(lane), copy);
  });
}

/** The progress file to write to. When the user leaves the plan's branch, ours begins as the branch has it. */
export async function liveProgress(loop: Loop): Promise<string> {
  const { progress } = livePapers(loop);
  const standIn = loop.main.path("progress.txt");
  if (progress !== standIn) remove(standIn);
  else if (!existsSync(standIn)) {
    const repo = repoOf(loop.main);
    const committed = await fileAt(repo, await branchTip(loop), gitPathOf(repo, progressPath(loop)));
    if (committed) writeAtomic(standIn, committed);
  }
  return progress;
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
  const flagged =
    attempt(() => planAt(lane, plan))?.stories.filter((story) => story.passes && !passed.has(story.id)) ?? [];
  await lane.inTurn(async () => {
    const [given = "", returned = ""] = await masked(
      lane,
      [lent, progress].map((path) => decode(wholeFile(path)).text),
    );
    carryOver(await liveProgress(lane), given, returned);
    remove(lent);
  });
  await clearCopies(lane);
  return flagged.map((story) => story.id);
}

/** Only the main tree writes these two files, so a story's commit must not touch them. */
export async function clearCopies(lane: Loop): Promise<void> {
  const repo = repoOf(lane);
  const base = await storyBase(lane);
  for (const copy of [planPath(lane), progressPath(lane)].flatMap((path) => copyIn(lane, path) ?? [])) {
    await restoreFile(repo, base, gitPathOf(repo, copy));
  }
}

function copyIn(lane: Loop, path: string): string | undefined {
  const { top } = repoOf(lane.main);
  const isWithin = isInside(top, path) && !leadsOut(repoOf(lane).top, pathFrom(top, path));
  return isWithin ? join(repoOf(lane).top, pathFrom(top, path)) : undefined;
}

function wholeFile(path: string): Buffer {
  return existsSync(path) ? readSlice(path, 0, sizeOf(path)) : Buffer.alloc(0);
}
