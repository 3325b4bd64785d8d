import { gitMaybe } from "../git/git.ts";
import { isAncestor } from "../git/history.ts";
import { tryMerge } from "../git/merge.ts";
import type { Repo } from "../git/repo.ts";
import { treeOf } from "../git/trees.ts";
import { baseBranchOf, baseCommitOf, branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";

/** Journals that a run's branch has been merged, if this repository shows that. It asks no remote. */
export async function noteIfLanded(loop: Loop): Promise<void> {
  const { run, homeRepo: repo } = loop;
  const branch = branchOf(run);
  if (!repo || !branch || run.status === "running" || run.landedIn || run.rolledBack) return;
  // A branch is often deleted once it is merged.
  const tip = (await gitMaybe(repo, ["rev-parse", "--verify", `refs/heads/${branch}`])) ?? run.stopPoint?.head;
  const base = baseCommitOf(run);
  if (!tip || !base || !(await gitMaybe(repo, ["diff-tree", "--name-only", base, tip]))) return;
  const from = baseBranchOf(run);
  const bases = from ? [`refs/heads/${from}`, `refs/remotes/*/${from}`] : ["refs/remotes/*/HEAD"];
  const listed = await gitMaybe(repo, [
    "for-each-ref",
    "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)",
    ...bases,
  ]);
  for (const ref of listed?.split("\n").filter(Boolean) ?? []) {
    const into = ref.replace(/^refs\/\w+\//, "");
    if (!into.endsWith(`/${branch}`) && (await hasAllOf(repo, ref, tip))) return loop.record({ type: "landed", into });
  }
}

/** After a squash or a rebase the commits differ, and merging the branch again would change nothing. */
export async function hasAllOf(repo: Repo, ref: string, tip: string): Promise<boolean> {
  if (await isAncestor(repo, tip, ref)) return true;
  const merge = await tryMerge(repo, ref, tip);
  return !!merge && !merge.conflicts.length && merge.tree === (await treeOf(repo, ref));
}
