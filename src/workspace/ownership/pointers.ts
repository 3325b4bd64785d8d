// A commit points to what a submodule has checked out, since that is what was checked. These are the exceptions.

import { gitMaybe } from "../../git/git.ts";
import type { GitPath } from "../../git/paths.ts";
import { toText, withoutSlash } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { checkedOutAt, isOnOwnCommit, movedAt, pointerIn, submodulesOf } from "../../git/submodules.ts";
import { isDuring } from "../../state/lane.ts";
import { startCommitOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";

/** The submodules that are on a commit which nobody else can fetch, or that a pull has left behind. Each comes with the commit whose pointer holds. */
export async function pointersThatStay(checkout: Checkout, repo: Repo): Promise<Map<GitPath, string>> {
  const { lane, run } = checkout;
  const start = startCommitOf(run, lane);
  const staying = new Map<GitPath, string>();
  for (const folder of submodulesOf(repo)) {
    const head = await checkedOutAt(repo, folder);
    if (!head) continue;
    const wasLeft = !isDuring(lane.turns, movedAt(repo, folder));
    if (await isOnOwnCommit(repo, folder, start)) staying.set(folder, start);
    else if (wasLeft && (await isBehind(repo, folder, head, "HEAD"))) staying.set(folder, "HEAD");
    // The agent's own `git commit -a` takes the pointer back.
    else if (wasLeft && (await isBehind(repo, folder, head, start))) staying.set(folder, start);
  }
  return staying;
}

/** Whether a commit's history pointed to a submodule's `head` once, and no longer does. */
async function isBehind(repo: Repo, folder: GitPath, head: string, commit: string): Promise<boolean> {
  if ([head, undefined].includes(await pointerIn(repo, commit, folder))) return false;
  const search = ["log", "-1", "--format=%H", `--find-object=${head}`, commit];
  return !!(await gitMaybe(repo, ["--literal-pathspecs", ...search, "--", toText(withoutSlash(folder))]));
}

/** Checkpoints do not follow pointers, so they show no change for an upgrade. */
export async function hasMovedPointer({ lane, repo }: Checkout): Promise<boolean> {
  if (!repo || !lane.base) return false;
  for (const folder of submodulesOf(repo).filter((each) => isDuring(lane.turns, movedAt(repo, each)))) {
    if ((await checkedOutAt(repo, folder)) !== (await pointerIn(repo, lane.base, folder))) return true;
  }
  return false;
}
