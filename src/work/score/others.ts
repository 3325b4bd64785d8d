// What others change during a climb becomes part of the best, so that no undo takes it.

import { firstFew } from "../../common/text.ts";
import { commitsIn } from "../../git/commits.ts";
import { currentBranch, isAncestor } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { toText } from "../../git/paths.ts";
import { differences, transfer } from "../../git/trees.ts";
import type { Checkout } from "../../store/checkout.ts";
import { holdTree, keepTree } from "../../workspace/checkpoints/take.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import type { UserChanges } from "../../workspace/ownership/user-changes.ts";
import { repoOf } from "../../workspace/repo.ts";

/** What the user has changed or committed since the run stopped becomes part of the best. */
export async function addToBest(checkout: Checkout, changes: UserChanges): Promise<undefined> {
  const repo = repoOf(checkout);
  const { climb } = checkout.run;
  if (!climb) return;
  const [head, branch] = [changes.now.head, await currentBranch(repo)];
  // If no commit of the agent's lies under theirs, or they have gone elsewhere, an undo goes back no further.
  const hasOwn =
    changes.stoppedAt !== climb.best.head &&
    branch === climb.best.branch &&
    (await isAncestor(repo, climb.best.head, head));
  const summit = { tree: await changes.addTo(climb.best.tree), head: hasOwn ? climb.best.head : head, branch };
  const owed = climb.pendingRestore && {
    ...climb.pendingRestore,
    tree: await changes.addTo(climb.pendingRestore.tree),
  };
  checkout.record({ type: "summit-moved", summit, owed, commits: await changes.commits() });
}

/** Call only while no agent is at work: whatever has changed since we last looked is then another's. Returns the present tree. */
export async function keepOthersChanges(checkout: Checkout): Promise<string> {
  const repo = repoOf(checkout);
  const now = await keepTree(checkout, repo);
  const { climb, checkpoint } = checkout.run;
  const { known: from = now.tree } = checkout.lane;
  if (!climb) return now.tree;
  const ownership = ownershipOf(checkout);
  const isTheirs = (path: GitPath) => ownership.of(path) === "work" && !climb.rewrites?.includes(path);
  const paths = [...(await differences(repo, from, now.tree)).keys()].filter(isTheirs);
  const since = checkpoint?.head && checkpoint.head !== now.head && climb.best.head !== now.head && checkpoint.head;
  const commits = since ? (await commitsIn(repo, `${since}..${now.head}`)).map(({ identity }) => identity) : [];
  if (!paths.length && commits.every((commit) => climb.usersCommits?.includes(commit))) return now.tree;
  const { tree } = await transfer(repo, climb.best.tree, { from, to: now.tree, prefer: "change", only: isTheirs });
  const summit = { ...climb.best, tree: await holdTree(checkout.loop, repo, tree) };
  checkout.record({ type: "summit-moved", summit, owed: climb.pendingRestore, commits });
  checkout.record({
    type: "user-changes",
    whileMeasuring: true,
    from,
    to: now.tree,
    files: firstFew(paths.map(toText), 10),
    commits,
  });
  return now.tree;
}
