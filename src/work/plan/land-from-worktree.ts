import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { leadsOut, pathFrom, remove, stampOf, writeAtomic, writeWithin } from "../../common/files.ts";
import { oneLine } from "../../common/text.ts";
import { addedPaths, changedPaths } from "../../git/diff.ts";
import { git } from "../../git/git.ts";
import { checkedOutIn, currentBranch, headOf, restoreFile, stagePathsFrom } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, onDisk, showPaths, statOf, toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { dirtyPaths } from "../../git/status.ts";
import { writePlan } from "../../plans/file.ts";
import type { Plan } from "../../plans/story.ts";
import { type EventOf, type GateResult, Halt } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { isAway, noteTest, planPath } from "../../store/plan-files.ts";
import { repoOf } from "../../workspace/repo.ts";
import { commitStory } from "./commit.ts";
import { writePlanFilesIn } from "./plan-files.ts";
import { hasLanded } from "./worktree.ts";

/** Commits a story in its worktree, with the plan and its notes as the main tree has them, and moves the branch there. */
export async function commitInWorktree(
  checkout: Checkout,
  story: EventOf<"story-started">,
  passed: Plan,
): Promise<GateResult> {
  const [repo, mainRepo] = [repoOf(checkout), repoOf(checkout.loop.main)];
  const tip = await headOf(repo);
  const isNote = noteTest(checkout.loop);
  const planFiles = isAway(checkout.loop) ? [] : (await dirtyPaths(mainRepo)).filter(isNote);
  const stamps = planFiles.map((path) => stampOf(absolutePath(mainRepo, path)));
  for (const path of planFiles) copyOrRemove(mainRepo, repo, path);
  const standIns = isAway(checkout.loop) ? writePlanFilesIn(checkout) : [];
  if (standIns.length) writePlan(join(repo.top, pathFrom(mainRepo.top, planPath(checkout.loop))), passed);

  // After a crash the branch may hold the story's commit already.
  const since = (await hasLanded(checkout.loop, checkout.name)) ? story.head : tip;
  const result = await commitStory(checkout, story, since);
  if (!result.ok) {
    await restorePaths(repo, tip, [...planFiles, ...standIns]);
    return result;
  }

  const commit = await headOf(repo);
  writeAtomic(checkout.path("landed"), commit, { durable: false });
  const cannotLand = (why: string) =>
    new Halt({ status: "paused", reason: `${oneLine(story.id)} cannot land: ${why}` });
  const branch = checkout.run.plan?.branch ?? "";
  // Asked again, since hooks can take long.
  if ((await currentBranch(mainRepo)) !== branch) {
    const holders = await checkedOutIn(mainRepo, branch);
    if (holders) throw cannotLand(`${branch} is checked out in ${holders}. Switch that to another branch`);
    await git(mainRepo, ["update-ref", "-m", "ralph: land", `refs/heads/${branch}`, commit, tip]);
    return result;
  }

  const added = await addedPaths(mainRepo, tip, commit);
  const taken = added.filter((path) => !isNote(path) && statOf(mainRepo, path)?.isDirectory() === false);
  if (taken.length) throw cannotLand(`it adds ${showPaths(taken)}, and you have a file of that name. Move yours away`);
  // Git moves a branch past uncommitted files only if the index already has them as they will be.
  await stagePathsFrom(mainRepo, commit, planFiles);
  try {
    await git(mainRepo, ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit]);
  } catch (error) {
    await stagePathsFrom(mainRepo, "HEAD", planFiles);
    throw error instanceof Halt ? error : cannotLand((await whatIsInTheWay(checkout, tip, commit)) ?? messageOf(error));
  }
  // A commit hook may have formatted them. One that a person has edited meanwhile stays as it is.
  const unedited = planFiles.filter((path, at) => stampOf(absolutePath(mainRepo, path)) === stamps[at]);
  await restorePaths(mainRepo, commit, unedited);
  return result;
}

/** Why git would not move the branch from `tip` to `commit`, if it is something that the user has done. */
async function whatIsInTheWay({ loop }: Checkout, tip: string, commit: string): Promise<string | undefined> {
  const repo = repoOf(loop.main);
  if ((await headOf(repo)) !== tip) return "its branch got a new commit just then. Resume to try again";
  const isNote = noteTest(loop);
  const changed = new Set(await changedPaths(repo, tip, commit));
  const both = (await dirtyPaths(repo)).filter((path) => changed.has(path) && !isNote(path));
  return both.length
    ? `it changes ${showPaths(both)}, where you have uncommitted edits. Commit or stash them`
    : undefined;
}

async function restorePaths(repo: Repo, commit: string, paths: GitPath[]): Promise<void> {
  for (const path of paths) await restoreFile(repo, commit, path);
}

function copyOrRemove(from: Repo, to: Repo, path: GitPath): void {
  if (existsSync(onDisk(from, path))) writeWithin(to.top, toText(path), readFileSync(onDisk(from, path)));
  else if (!leadsOut(to.top, toText(path))) remove(onDisk(to, path));
}
