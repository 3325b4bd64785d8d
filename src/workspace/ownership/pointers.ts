// A commit moves the pointer to a submodule only if the agent moved it, and to a commit that others can fetch.

import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { isOnUnpublishedCommit, movedAt, pointerIn, repoAt, submodulesOf } from "../../git/submodules.ts";
import { isDuring } from "../../state/lane.ts";
import type { Checkout } from "../../store/checkout.ts";

/** The submodules whose own commit stays out of ours, each with the commit whose pointer holds. The work began at `base`. */
export async function pointersThatStay({ lane }: Checkout, repo: Repo, base: string): Promise<Map<GitPath, string>> {
  const staying = new Map<GitPath, string>();
  for (const folder of submodulesOf(repo)) {
    const inner = repoAt(repo, folder);
    const head = inner && (await unlessRefused(headOf(inner)));
    if (!head) continue;
    if (await isOnUnpublishedCommit(repo, folder, base)) staying.set(folder, base);
    // A pull leaves a submodule behind its pointer, and a story that is set aside may leave one ahead.
    else if (!isDuring(lane.turns, movedAt(repo, folder)) && head !== (await pointerIn(repo, "HEAD", folder)))
      staying.set(folder, "HEAD");
  }
  return staying;
}
