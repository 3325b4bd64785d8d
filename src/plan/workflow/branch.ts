import { InputError, messageOf } from "../../common/errors.ts";
import { git, gitMaybe } from "../../git/git.ts";
import { branchExists, currentBranch, headOf } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath } from "../../store/plan-files.ts";
import { readFullPlan, readPlan } from "../format/file.ts";
import { acceptPlan, planEvent } from "./accepted.ts";
import { archiveEarlierProgress } from "./archive.ts";
import { archiveBranch } from "./restart.ts";

/** Goes to the plan's branch, and takes the plan as it is there. Used at the start and on resume. */
export async function openPlan(loop: Loop, restart: boolean): Promise<void> {
  const repo = repoOf(loop);
  const earlier = loop.run.plan;
  const named = earlier?.branch ?? readFullPlan(planPath(loop)).branchName;
  if (restart && !named)
    throw new InputError("--restart archives the plan's branch, and this plan has no branchName. Leave out --restart.");
  if (!(await gitMaybe(repo, ["rev-parse", "--verify", "HEAD"]))) {
    await git(repo, ["commit", "--only", "--allow-empty", "-m", "Start the project"]);
    loop.undoSteps?.push(() => git(repo, ["update-ref", "-d", "HEAD"]));
  }
  if (restart && (await branchExists(repo, named))) await archiveBranch(loop, repo, named);
  const isNew = !!named && !(await branchExists(repo, named));
  if (named && named !== (await currentBranch(repo))) await switchTo(loop, repo, named, isNew);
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

async function switchTo(loop: Loop, repo: Repo, branch: string, isNew: boolean): Promise<void> {
  const previous = await currentBranch(repo);
  const wayBack = previous ? [previous] : ["--detach", await headOf(repo)];
  await git(repo, isNew ? ["switch", "-c", branch] : ["switch", branch]).catch((error: unknown) => {
    throw new InputError(
      `Cannot go on with the branch ${branch}: ${messageOf(error)} Commit or move those files, or begin again with --restart.`,
    );
  });
  loop.undoSteps?.push(async () => {
    await git(repo, ["switch", ...wayBack]);
    if (isNew) await git(repo, ["branch", "-D", branch]);
  });
}
