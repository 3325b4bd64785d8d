import { existsSync, mkdirSync } from "node:fs";
import { readIfThere } from "../../common/files.ts";
import { digest, slug } from "../../common/text.ts";
import { baselinePath } from "../../gates/baseline.ts";
import { moveBaseline } from "../../gates/load.ts";
import { git, unlessRefused } from "../../git/git.ts";
import { anyPushed, currentBranch, headOf, isAncestor } from "../../git/history.ts";
import { addWorktree, reattach } from "../../git/worktrees.ts";
import { Loop } from "../../store/loop.ts";
import { recordCheckout } from "../../workspace/ownership/observe.ts";
import { acceptUserChanges } from "../../workspace/ownership/user-changes.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { finishTakeback } from "../../workspace/takeback.ts";
import { worktreePath } from "../../workspace/worktrees/delete.ts";
import { prepareWorktree, releaseRewrittenCopies } from "../../workspace/worktrees/prepare.ts";
import { removeWorktree } from "../../workspace/worktrees/remove.ts";
import { acceptedPlan } from "./accepted.ts";
import { collectFiles } from "./plan-files.ts";
import { storyBase } from "./story-base.ts";

export function laneName(id: string): string {
  return slug(id) === id ? `story-${id}` : `story-${slug(id)}-${digest(id)}`;
}

/** A story's own worktree, made or found again, and set up. */
export async function openLane(main: Loop, id: string, slot: number): Promise<Loop> {
  const name = laneName(id);
  const worktree = worktreePath(main, name) ?? "";
  const open = () => new Loop(main.journal, { main, name, worktree, slot });
  // One that the journal does not know holds no work: a crash left it half made.
  const known = main.run.lanes[name];
  const isKept = !!known?.iteration && existsSync(worktree);
  await main.inTurn(async () => {
    if (isKept) return reattach(repoOf(main), worktree, known.story?.head ?? (await branchTip(main)));
    await removeWorktree(main, name);
    await addWorktree(repoOf(main), worktree, await branchTip(main));
    if (known?.base) main.journal.append({ type: "worktree-lost" }, name);
  });
  const lane = open();
  mkdirSync(lane.dir, { recursive: true });
  if (isKept) {
    await finishTakeback(lane);
    await collectFiles(lane);
    await acceptUserChanges(lane);
  }
  await prepareWorktree(lane, repoOf(main), isKept);
  await recordCheckout(lane, repoOf(lane), await storyBase(lane));
  if (!existsSync(baselinePath(lane))) await moveBaseline(lane, {});
  return lane;
}

/** After an iteration in a worktree: sees that it is still one, and on no branch. Returns what the agent is told. */
export async function mendWorktree(lane: Loop): Promise<string[]> {
  const repo = repoOf(lane);
  await lane.inTurn(async () =>
    reattach(repoOf(lane.main), repo.top, lane.lane.story?.head ?? (await branchTip(lane))),
  );
  await releaseRewrittenCopies(lane);
  const branch = await currentBranch(repo);
  if (!branch) return [];
  const [head, base] = [await unlessRefused(headOf(repo)), await storyBase(lane)];
  await git(repo, ["update-ref", "--no-deref", "HEAD", head ?? base]);
  // The story's commits are still here, and will land on the plan's branch.
  if (head && head !== base && !(await anyPushed(repo, base)))
    await git(repo, ["update-ref", `refs/heads/${branch}`, base, head]);
  const text = `Took this worktree off the branch ${branch}. Only the story's own change will land, on ${lane.run.plan?.branch}.`;
  lane.notice(text);
  return [`${text} Do not switch branch.`];
}

/** A crash can come between a story's landing and the removal of its worktree. */
export async function clearLanded(main: Loop): Promise<void> {
  for (const { id, title } of acceptedPlan(main).stories.filter((story) => story.passes)) {
    // A person may also have set the flag by hand, over work that never landed.
    if (!(await hasLanded(main, laneName(id)))) continue;
    const passed = { type: "story-passed", id, title, commit: await branchTip(main) } as const;
    if (main.run.lanes[laneName(id)]) main.journal.append(passed, laneName(id));
    await removeWorktree(main, laneName(id));
  }
}

/** Whether the commit that a lane last made is on the plan's branch. */
export async function hasLanded(main: Loop, name: string): Promise<boolean> {
  const commit = readIfThere(main.path("lanes", name, "landed"));
  // Format version 1 wrote an empty file, once the branch had moved.
  return commit === "" || (!!commit && (await isAncestor(repoOf(main), commit, await branchTip(main))));
}
