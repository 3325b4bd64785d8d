import { messageOf } from "../common/errors.ts";
import { unlessRefused } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import type { Loop } from "../store/loop.ts";
import { releaseBranch } from "./branch.ts";
import { commitUnfinished } from "./unfinished.ts";

const LOADERS = {
  pullRequest: () => import("./pull-request.ts"),
  pushTarget: () => import("./push-target.ts"),
};

/** Commits what is in a run's own worktree, and under --pr publishes its branch. A failure is told, and loses nothing. */
export async function finishBranch(loop: Loop): Promise<void> {
  await commitUnfinished(loop).catch((error: unknown) =>
    loop.notice(`The work is in ${loop.main.dir}, and is not committed: ${messageOf(error)}`),
  );
  const { status, delivered } = loop.run;
  // Whoever stops a run by hand is there to decide.
  if (loop.settings.pr && status !== "paused" && status !== "cancelled") await publish(loop);
  if (delivered && status !== "paused") await unlessRefused(releaseBranch(loop));
}

async function publish(loop: Loop): Promise<void> {
  if (!loop.main.lane.isRefusedByHook || !loop.run.delivered?.unfinished) return openPullRequest(loop);
  const problem = "your commit hook refused this work, so it is committed without hooks, and not pushed";
  loop.record({ type: "published", problem });
}

/** Whether a crash came between a run's completion and its handing over. */
export function isBranchUnfinished({ run }: Loop): boolean {
  return run.status === "completed" && ((!!run.worktree && !run.delivered) || (!!run.settings.pr && !run.published));
}

export async function openPullRequest(loop: Loop): Promise<void> {
  await (await LOADERS.pullRequest()).pushAndOpen(loop);
}

/** Returns what the user should know of it. */
export async function requirePublishable(
  dir: string,
  repo: Repo | undefined,
  branch: string | undefined,
  base?: string,
): Promise<string[]> {
  return (await LOADERS.pullRequest()).previewPullRequest(dir, repo, branch, base);
}

/** A branch that the remote has is continued, or its push would fail. */
export async function fetchIfPushed(dir: string, repo: Repo, branch: string): Promise<void> {
  const { findPushTarget, fetchBranch } = await LOADERS.pushTarget();
  const target = await findPushTarget(dir, repo, branch);
  if (target.isPushed) await fetchBranch(target, branch);
}
