import { moveBaseline } from "../../gates/load.ts";
import { changedPaths, pathsChanging } from "../../git/diff.ts";
import { git, gitPaths } from "../../git/git.ts";
import { commitTree, isAncestor } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { absolutePath, showPaths } from "../../git/paths.ts";
import { followPointers } from "../../git/submodules.ts";
import { treeOf } from "../../git/trees.ts";
import type { GateResult } from "../../state/events.ts";
import type { Checkout } from "../../store/checkout.ts";
import { keepTree } from "../../workspace/checkpoints/take.ts";
import { runForResult } from "../../workspace/commands/result.ts";
import { nestedRepositoryFault } from "../../workspace/commits/nested.ts";
import { recordTracked } from "../../workspace/ownership/observe.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { clearCopies } from "./plan-files.ts";
import { storyBase } from "./story-base.ts";

/** How it went to bring a lane's files to the tip of the plan's branch. */
export interface CatchUp {
  /** Other stories' work came in. */
  merged: boolean;
  failure?: GateResult;
}

const CONFLICT_MARKER = "^(>{7} [0-9a-f]{40,}|<{7} HEAD\r?$)";

/**
 * Leaves a worktree at the branch's tip, with the story's work as uncommitted changes. So a conflict is
 * only markers in files, and the agent needs no git command to resolve it.
 */
export async function mergeBranchIn(checkout: Checkout): Promise<CatchUp> {
  const repo = repoOf(checkout);
  const tip = await branchTip(checkout.loop);
  await clearCopies(checkout);
  const base = await storyBase(checkout);
  // The user may have committed there too.
  if (base !== tip) recordTracked(checkout, await changedPaths(repo, base, tip));
  const nested = await nestedRepositoryFault(checkout, base);
  if (nested) return { merged: false, failure: nested };
  const { tree } = await keepTree(checkout, repo);
  const unresolved = await pathsChanging(repo, base, tree, CONFLICT_MARKER);
  if (unresolved.length) return { merged: false, failure: conflictIn(unresolved) };
  if (base === tip) {
    await git(repo, ["reset", "--quiet", tip]);
    return { merged: false };
  }

  await git(repo, ["reset", "--quiet", await commitTree(repo, tree, [base], "wip")]);
  // From a commit that is not on the branch, only the story's change is taken along.
  const theirs = (await isAncestor(repo, base, tip))
    ? tip
    : await commitTree(repo, `${tip}^{tree}`, [base], "the branch");
  const args = ["merge", "--no-commit", "--no-ff", "--no-autostash", theirs];
  const merge = await runForResult(checkout, { file: "git", args }, "merge");
  const unmerged = await gitPaths(repo, ["diff-files", "-z", "--name-only", "--diff-filter=U", "--ignore-submodules"]);
  const conflicts = [...new Set(unmerged)];
  if (!merge.ok && !conflicts.length) return { merged: false, failure: mergeFault(merge.summary, merge.detail) };
  await git(repo, ["reset", "--quiet", tip]);

  const arrived = (await changedPaths(repo, base, tip)).filter((path) => !conflicts.includes(path));
  await followPointers(repo, arrived);
  await moveBaseline(checkout, { paths: arrived.map((path) => absolutePath(repo, path)) });
  const tipTree = await treeOf(repo, tip);
  checkout.record({ type: "baseline", red: checkout.run.failedAtBaseline ?? [], tree: tipTree });
  return { merged: true, failure: conflicts.length ? conflictIn(conflicts) : undefined };
}

export function mergeFault(summary: string, detail?: string): GateResult {
  return { kind: "merge", name: "merge", ok: false, summary, detail };
}

function conflictIn(files: GitPath[]): GateResult {
  return mergeFault(
    `conflict in ${showPaths(files)}`,
    "Other stories have landed, and their work is merged into your files. Resolve each conflict so that both sides' work is kept, and remove the markers.",
  );
}
