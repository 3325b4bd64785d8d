import { existsSync } from "node:fs";
import { listFolder } from "../common/files.ts";
import { commitsIn, showCommit } from "../git/commits.ts";
import { showPaths } from "../git/paths.ts";
import { keepsStateFile } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import type { Loop } from "../store/loop.ts";
import { currentStatus, isDriven, runsAround } from "../store/runs.ts";
import { removeWorktreeKeeping, unsavedFiles } from "../workspace/worktrees/remove.ts";
import { canTakeLaterCommits, keepLaterCommits } from "./branch.ts";

export interface Cleaning {
  run: string;
  path: string;
  /** Why it stays. */
  unsaved?: string;
}

/** Removes the worktrees of finished runs, unless they hold work that is nowhere else. */
export async function cleanWorktrees(dir: string, dryRun: boolean): Promise<Cleaning[]> {
  const cleanings: Cleaning[] = [];
  for (const loop of runsAround(dir).filter((each) => !keepsStateFile(currentStatus(each).status) && !isDriven(each))) {
    const aside = loop.events().flatMap((event) => (event.type === "story-skipped" ? event.branch : []));
    let isAnyKept = false;
    if (!dryRun) await keepLaterCommits(loop);
    for (const checkout of [...storyCheckoutsOf(loop), loop.main]) {
      const { name, worktree } = checkout;
      if (!worktree || !existsSync(worktree)) continue;
      const unsaved: string | undefined =
        isAnyKept && !name ? "a story's worktree in it" : await unsavedIn(checkout, name ? aside : []);
      isAnyKept ||= !!unsaved;
      cleanings.push({ run: loop.run.id, path: worktree, unsaved });
      if (!unsaved && !dryRun) await removeWorktreeKeeping(checkout);
    }
  }
  return cleanings;
}

function storyCheckoutsOf(loop: Loop): Checkout[] {
  return listFolder(loop.storiesFolder).flatMap((name) => (/^story-[^.]*$/.test(name) ? loop.storyCheckout(name) : []));
}

/** What would be lost with a worktree. `branches` may hold its work, besides its own HEAD. */
async function unsavedIn(checkout: Checkout, branches: string[]): Promise<string | undefined> {
  const { repo } = checkout;
  if (!repo || repo.top !== checkout.worktree) return "files that git no longer knows";
  const [nameless] = await commitsIn(repo, "HEAD", "--not", "--branches", "--remotes", "--tags");
  const goesOnBranch = nameless && !checkout.name && (await canTakeLaterCommits(checkout.loop));
  if (nameless && !goesOnBranch) return `the commit ${showCommit(nameless)}`;
  return showPaths(await unsavedFiles(checkout, repo, branches), 20) || undefined;
}
