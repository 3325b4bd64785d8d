import { existsSync } from "node:fs";
import { readIfThere } from "../../common/files.ts";
import { digest, slug } from "../../common/text.ts";
import { baselinePath } from "../../gates/baseline.ts";
import { moveBaseline } from "../../gates/load.ts";
import { git, unlessRefused } from "../../git/git.ts";
import { anyPushed, currentBranch, headOf, isAncestor } from "../../git/history.ts";
import { reattach } from "../../git/worktrees.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { holdsWork, openWorktree } from "../../workspace/worktrees/open.ts";
import { releaseRewrittenCopies } from "../../workspace/worktrees/prepare.ts";
import { removeWorktree } from "../../workspace/worktrees/remove.ts";
import { acceptedPlan } from "./accepted.ts";
import { collectPlanEdits } from "./plan-files.ts";
import { storyBase } from "./story-base.ts";

export function laneName(id: string): string {
  return slug(id) === id ? `story-${id}` : `story-${slug(id)}-${digest(id)}`;
}

/** A story's own worktree, made or found again, and set up. */
export async function openStoryCheckout(loop: Loop, id: string, slot: number): Promise<Checkout> {
  const checkout = loop.storyCheckout(laneName(id), slot);
  const begunAt = holdsWork(checkout) ? checkout.lane.story?.head : undefined;
  await openWorktree(checkout, begunAt ?? (await branchTip(loop)), async (hasWork) => {
    if (hasWork) {
      await collectPlanEdits(checkout);
      await takeInUserChanges(checkout);
    } else if (checkout.lane.base) checkout.record({ type: "worktree-lost" });
  });
  await recordCheckout(checkout, repoOf(checkout), await storyBase(checkout));
  if (!existsSync(baselinePath(checkout))) await moveBaseline(checkout, {});
  return checkout;
}

/** After an iteration in a worktree: sees that it is still one, and on no branch. Returns what the agent is told. */
export async function repairWorktree(checkout: Checkout): Promise<string[]> {
  const repo = repoOf(checkout);
  await checkout.loop.inTurn(async () =>
    reattach(repoOf(checkout.loop.main), repo.top, checkout.lane.story?.head ?? (await branchTip(checkout.loop))),
  );
  await releaseRewrittenCopies(checkout);
  const branch = await currentBranch(repo);
  if (!branch) return [];
  const [head, base] = [await unlessRefused(headOf(repo)), await storyBase(checkout)];
  await git(repo, ["update-ref", "--no-deref", "HEAD", head ?? base]);
  // The story's commits are still here, and will land on the plan's branch.
  if (head && head !== base && !(await anyPushed(repo, base)))
    await git(repo, ["update-ref", `refs/heads/${branch}`, base, head]);
  const text = `Took this worktree off the branch ${branch}. Only the story's own change will land, on ${checkout.run.plan?.branch}.`;
  checkout.notice(text);
  return [`${text} Do not switch branch.`];
}

/** A crash can come between a story's landing and the removal of its worktree. */
export async function clearLanded(loop: Loop): Promise<void> {
  for (const { id, title } of acceptedPlan(loop).stories.filter((story) => story.passes)) {
    // A person may also have set the flag by hand, over work that never landed.
    if (!(await hasLanded(loop, laneName(id)))) continue;
    const passed = { type: "story-passed", id, title, commit: await branchTip(loop) } as const;
    const checkout = loop.storyCheckout(laneName(id));
    if (loop.run.lanes[checkout.name]) checkout.record(passed);
    await removeWorktree(checkout);
  }
}

/** Whether the commit that a lane last made is on the plan's branch. */
export async function hasLanded(loop: Loop, name: string): Promise<boolean> {
  const commit = readIfThere(loop.path("lanes", name, "landed"));
  // Format version 1 wrote an empty file, once the branch had moved.
  return commit === "" || (!!commit && (await isAncestor(repoOf(loop.main), commit, await branchTip(loop))));
}
