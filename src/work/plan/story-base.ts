import { commitsIn, madeHere } from "../../git/commits.ts";
import { gitMaybe, unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import type { Checkout } from "../../store/checkout.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";

/**
 * The commit that a worktree's files differ from by the story's work alone. That is where it left the plan's branch,
 * unless the agent has checked out another: that branch's commits are not the story's.
 */
export async function storyBase(checkout: Checkout): Promise<string> {
  const repo = repoOf(checkout);
  const tip = await branchTip(checkout.loop);
  const head = await unlessRefused(headOf(repo));
  if (!head || head === tip) return head ?? checkout.lane.story?.head ?? tip;
  const line = await commitsIn(repo, "--first-parent", `${tip}..${head}`);
  if (!line.length) return head;
  const [made, unnamed] = await Promise.all([
    madeHere(repo),
    commitsIn(repo, head, "--not", "--branches", "--remotes", "--tags"),
  ]);
  const foreign = line.find(({ id }) => !made.has(id) && !unnamed.some((commit) => commit.id === id));
  return foreign?.id ?? (await gitMaybe(repo, ["merge-base", head, tip])) ?? checkout.lane.story?.head ?? tip;
}
