import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { remove, stampOf, writeAtomic } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { git } from "../../git/git.ts";
import { dirtyPaths, headOf, restoreFile, stagePathsFrom } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import { type EventOf, type GateResult, Halt } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { isPlanPaper, planPath } from "../../store/plan-files.ts";
import { repoOf } from "./branch.ts";
import { commitStory } from "./commit.ts";
import { hasLanded } from "./worktree.ts";

/** Commits a story in its worktree, with the plan and its notes as the main tree has them, and moves the branch there. */
export async function commitInWorktree(lane: Loop, story: EventOf<"story-started">): Promise<GateResult> {
  const [repo, mainRepo] = [repoOf(lane), repoOf(lane.main)];
  const tip = await headOf(mainRepo);
  const isPaper = (path: string) => isPlanPaper(planPath(lane), join(mainRepo.top, path));
  const papers = (await dirtyPaths(mainRepo)).filter(isPaper);
  const stamps = papers.map((path) => stampOf(join(mainRepo.top, path)));
  for (const path of papers) copyOrRemove(join(mainRepo.top, path), join(repo.top, path));

  // After a crash the branch may hold the story's commit already.
  const since = (await hasLanded(lane.main, lane.laneName)) ? story.head : tip;
  const result = await commitStory(lane, story, since);
  if (!result.ok) {
    await restorePaths(repo, tip, papers);
    return result;
  }

  const commit = await headOf(repo);
  writeAtomic(lane.path("landed"), commit, { durable: false });
  // Git moves a branch past uncommitted files only if the index already has them as they will be.
  await stagePathsFrom(mainRepo, commit, papers);
  try {
    await git(mainRepo, ["merge", "--quiet", "--ff-only", "--no-autostash", commit]);
  } catch (error) {
    await stagePathsFrom(mainRepo, tip, papers);
    throw new Halt({ status: "paused", reason: `${oneLine(story.id)} cannot land: ${messageOf(error)}` });
  }
  // A commit hook may have formatted them. One that a person has edited meanwhile stays as it is.
  const unedited = papers.filter((path, at) => stampOf(join(mainRepo.top, path)) === stamps[at]);
  await restorePaths(mainRepo, commit, unedited);
  return result;
}

async function restorePaths(repo: Repo, commit: string, paths: string[]): Promise<void> {
  for (const path of paths) await restoreFile(repo, commit, path);
}

function copyOrRemove(from: string, to: string): void {
  if (existsSync(from)) writeAtomic(to, readFileSync(from), { durable: false });
  else remove(to);
}
