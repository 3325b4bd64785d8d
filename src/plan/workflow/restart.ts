import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../common/encoding.ts";
import { attempt, InputError } from "../../common/errors.ts";
import { pathFrom, writeAtomic } from "../../common/files.ts";
import { timestamp } from "../../common/units.ts";
import { git, gitMaybe } from "../../git/git.ts";
import { currentBranch, dirtyPaths, fileAt, freeBranch } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath } from "../../store/plan-files.ts";
import { runsAround } from "../../store/runs.ts";
import { parsePlan, readPlan, writePlan } from "../format/file.ts";
import { withFlags } from "../format/story.ts";

/** For --restart: gives the plan's branch another name. If we are on it, it begins again where it forked. */
export async function archiveBranch(loop: Loop, repo: Repo, name: string): Promise<void> {
  const onIt = (await currentBranch(repo)) === name;
  const base = onIt ? await forkPoint(loop, repo, name) : undefined;
  const archived = await freeBranch(repo, `archive/${name}-${timestamp()}`);
  await git(repo, ["branch", "-m", name, archived]);
  loop.undoSteps?.push(() => git(repo, ["branch", "-M", archived, name]));
  loop.notice(`The old branch is now ${archived}`);
  if (!base) return;

  const plan = planPath(loop);
  const uncommitted = (await dirtyPaths(repo)).map((path) => join(repo.top, path));
  const carried = [plan, ...uncommitted].filter((path) => existsSync(path));
  const contents = new Map(carried.map((path) => [path, readFileSync(path)]));
  const switchWithFiles = async (...target: string[]) => {
    await git(repo, ["switch", "--discard-changes", ...target]);
    for (const [path, content] of contents) writeAtomic(path, content);
  };
  await switchWithFiles("-c", name, base);
  loop.undoSteps?.push(() => switchWithFiles(archived));
  await reopenStories(repo, plan, base);
}

/** Today's plan, with the flags as they were in a commit. */
async function reopenStories(repo: Repo, path: string, commit: string): Promise<void> {
  const bytes = await fileAt(repo, commit, pathFrom(repo.top, path));
  const original = bytes && attempt(() => parsePlan(decode(bytes).text, path));
  const passedThen = new Set(original?.stories.filter((story) => story.passes).map((story) => story.id));
  const plan = readPlan(path);
  const reopened = plan.stories.filter((story) => story.passes && !passedThen.has(story.id));
  writePlan(path, withFlags(plan, new Map(reopened.map((story) => [story.id, { passes: false }]))));
}

async function forkPoint(loop: Loop, repo: Repo, name: string): Promise<string> {
  for (const trunk of ["main", "master", "origin/HEAD"].filter((each) => each !== name)) {
    const base = await gitMaybe(repo, ["merge-base", trunk, "HEAD"]);
    if (base) return base;
  }
  const first = runsAround(loop.dir).findLast((other) => other.run.plan?.branch === name)?.run.plan?.base;
  if (first) return first;
  throw new InputError(`--restart cannot tell where ${name} began. Switch to the branch to begin from, and try again.`);
}
