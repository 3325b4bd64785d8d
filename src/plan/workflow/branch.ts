import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../common/encoding.ts";
import { attempt, InputError, messageOf } from "../../common/errors.ts";
import { pathFrom, writeAtomic } from "../../common/files.ts";
import { timestamp } from "../../common/units.ts";
import { git, gitMaybe } from "../../git/git.ts";
import { branchExists, currentBranch, dirtyPaths, fileAt, freeBranch, headOf } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath } from "../../store/plan-files.ts";
import { runsAround } from "../../store/runs.ts";
import { parsePlan, readFullPlan, readPlan, writePlan } from "../format/file.ts";
import { withFlags } from "../format/story.ts";
import { acceptPlan, planEvent } from "./accepted.ts";
import { archiveEarlierProgress } from "./archive.ts";

/** Goes to the plan's branch, and takes the plan as it is there. Used at the start and on resume. */
export async function openPlan(loop: Loop, restart: boolean): Promise<void> {
  const repo = repoOf(loop);
  const earlier = loop.run.plan;
  const named = earlier?.branch ?? readFullPlan(planPath(loop)).branchName;
  if (restart && !named)
    throw new InputError("--restart archives the plan's branch, and this plan has no branchName. Leave out --restart.");
  if (!(await gitMaybe(repo, ["rev-parse", "--verify", "HEAD"]))) {
    await git(repo, ["commit", "--only", "--allow-empty", "-m", "Start the project"]);
  }
  if (restart && (await branchExists(repo, named))) await archiveBranch(loop, repo, named);
  const isNew = !!named && !(await branchExists(repo, named));
  if (named && named !== (await currentBranch(repo))) {
    await git(repo, ["switch", ...(isNew ? ["-c"] : []), named]).catch((error: unknown) => {
      throw new InputError(
        `Cannot go on with the branch ${named}: ${messageOf(error)} Commit or move those files, or begin again with --restart.`,
      );
    });
  }
  const branch = named || ((await currentBranch(repo)) ?? "");
  if (isNew && !earlier) archiveEarlierProgress(loop, branch);
  const plan = readPlan(planPath(loop));
  acceptPlan(loop, plan);
  loop.record(planEvent(plan, loop.settings, { branch, base: earlier?.base ?? (await headOf(repo)) }, true));
}

export function repoOf(loop: Loop): Repo {
  if (!loop.repo) throw new InputError("A plan needs git, and this run began without it. Start a new run.");
  return loop.repo;
}

async function archiveBranch(loop: Loop, repo: Repo, name: string): Promise<void> {
  const onIt = (await currentBranch(repo)) === name;
  const base = onIt ? await forkPoint(loop, repo, name) : undefined;
  const archived = await freeBranch(repo, `archive/${name}-${timestamp()}`);
  await git(repo, ["branch", "-m", name, archived]);
  loop.notice(`The old branch is now ${archived}`);
  if (!base) return;
  // Begin again where it forked, with today's plan, but with the flags as they were there.
  const path = planPath(loop);
  const keep = [path, ...(await dirtyPaths(repo)).map((dirty) => join(repo.top, dirty))].filter((each) =>
    existsSync(each),
  );
  const contents = keep.map((each) => [each, readFileSync(each)] as const);
  await git(repo, ["switch", "--discard-changes", "-c", name, base]);
  for (const [each, content] of contents) writeAtomic(each, content);
  const original = await fileAt(repo, base, pathFrom(repo.top, path));
  const passed = attempt(() => original && parsePlan(decode(original).text, path))
    ?.stories.filter((story) => story.passes)
    .map((story) => story.id);
  const plan = readPlan(path);
  const reopened = plan.stories.filter((story) => story.passes && !passed?.includes(story.id));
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
