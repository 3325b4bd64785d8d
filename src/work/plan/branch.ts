import { InputError, messageOf } from "../../common/errors.ts";
import { slug } from "../../common/text.ts";
import { git, unlessRefused } from "../../git/git.ts";
import { branchExists, currentBranch, freeBranch, headOf, remoteTipOf } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import type { Flags } from "../../options/table.ts";
import { accountOf } from "../../plans/advice.ts";
import { readFullPlan } from "../../plans/file.ts";
import { Halt } from "../../state/events.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath } from "../../store/plan-files.ts";
import { requireCommitsWork } from "../../workspace/commits/git-job.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { repoOf, requireNoOperation } from "../../workspace/repo.ts";
import { acceptPlan, planAt, planEvent, putFlagsBack, readingOf } from "./accepted.ts";
import { archiveEarlierProgress } from "./archive.ts";
import { reopenLostStories } from "./history.ts";
import { importPlan } from "./import.ts";
import { archiveBranch } from "./restart.ts";
import { takeInUserWork } from "./user-work.ts";

/** Goes to the plan's branch, and takes the plan as it is there. Used at the start and on resume. */
export async function openPlan(checkout: Checkout, { restart, new_baseline }: Flags): Promise<void> {
  const repo = repoOf(checkout);
  const earlier = checkout.run.plan;
  await requireNoOperation(repo);
  if (!(await unlessRefused(headOf(repo)))) {
    await git(repo, ["commit", "--only", "--allow-empty", "-m", "Start the project"]);
    checkout.loop.undoSteps?.push(() => git(repo, ["update-ref", "-d", "HEAD"]));
  }
  await requireCommitsWork(checkout);
  const cameFrom = await currentBranch(repo);
  const branch = branchOf(checkout.run) ?? (await branchFor(checkout.loop, repo, cameFrom));
  if (!earlier) importPlan(checkout.loop);
  if (restart && (await branchExists(repo, branch))) await archiveBranch(checkout, repo, branch);
  const isHere = await branchExists(repo, branch);
  const pushed = !restart && !isHere && (await remoteTipOf(repo, branch));
  if (pushed) {
    await git(repo, ["branch", "--no-track", branch, pushed]);
    checkout.loop.undoSteps?.push(() => git(repo, ["branch", "-D", branch]));
  }
  const isNew = !isHere && !pushed;
  if (branch !== (await currentBranch(repo))) await switchTo(checkout.loop, repo, branch, isNew);
  if ((isNew || checkout.run.worktree?.isNew) && !earlier) archiveEarlierProgress(checkout, branch);

  // A flag set between stories is a person's. One set in the middle of a story may be the agent's.
  const midStory = Object.values(checkout.run.lanes).some((lane) => lane.story);
  if (midStory && !new_baseline) putFlagsBack(checkout, new Date(checkout.run.stopPoint?.time ?? 0).toISOString());
  await recordCheckout(checkout, repo, earlier?.base ?? "HEAD");
  if (earlier)
    await takeInUserWork(checkout, branch, cameFrom === branch ? undefined : (cameFrom ?? "a detached HEAD"));
  if (earlier) importPlan(checkout.loop);
  const plan = planAt(checkout.loop, planPath(checkout.loop));
  for (const line of accountOf(plan, checkout.settings.prd ?? "")) checkout.notice(line);
  acceptPlan(checkout.loop, plan);
  const where = { branch, base: earlier?.base ?? (await headOf(repo)), from: isNew && !earlier ? cameFrom : undefined };
  checkout.record(planEvent(plan, checkout.settings, where, true));
  if (earlier) await reopenLostStories(checkout);
}

/** A plan that names no branch works on the current one. Commits need one, so with none it is given its own. */
async function branchFor(loop: Loop, repo: Repo, current?: string): Promise<string> {
  const { branchName, project } = readFullPlan(planPath(loop), loop.settings.prd ?? "", readingOf(loop));
  return branchName || current || freeBranch(repo, `ralph/${slug(project).toLowerCase() || loop.run.id}`);
}

async function switchTo(loop: Loop, repo: Repo, branch: string, isNew: boolean): Promise<void> {
  const previous = await currentBranch(repo);
  const wayBack = previous ? [previous] : ["--detach", await headOf(repo)];
  await git(repo, isNew ? ["switch", "-c", branch] : ["switch", "--no-overwrite-ignore", branch]).catch(
    (error: unknown) => {
      if (error instanceof Halt) throw error;
      throw new InputError(
        `Cannot go on with the branch ${branch}: ${messageOf(error)} Commit or move those files, or begin again with --restart.`,
      );
    },
  );
  loop.undoSteps?.push(async () => {
    await git(repo, ["switch", ...wayBack]);
    if (isNew) await git(repo, ["branch", "-D", branch]);
  });
}
