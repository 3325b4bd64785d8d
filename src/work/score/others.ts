// What others change during a climb becomes part of the best, so that no undo takes it.

import { firstFew } from "../../common/text.ts";
import { commitsIn } from "../../git/commits.ts";
import { currentBranch, isAncestor } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { toText } from "../../git/paths.ts";
import { differences, transfer } from "../../git/trees.ts";
import type { Standstill } from "../../state/events.ts";
import type { Loop } from "../../store/loop.ts";
import { holdTree, keepTree } from "../../workspace/checkpoints/take.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { headAtStandstill } from "../../workspace/ownership/stopped-head.ts";
import { userChangesSince, withUserChanges } from "../../workspace/ownership/user-changes.ts";
import { repoOf } from "../../workspace/repo.ts";

/** What the user has changed or committed since the run stopped becomes part of the best. */
export async function takeInUserChanges(loop: Loop, standstill: Standstill): Promise<void> {
  const repo = repoOf(loop);
  const { climb } = loop.run;
  if (!climb) return;
  const changes = await userChangesSince(loop, repo, standstill);
  const [head, branch] = [changes.now.head, await currentBranch(repo)];
  const stoppedAt = (await headAtStandstill(repo, branch ?? "HEAD", standstill)) ?? head;
  const theirs = stoppedAt === head ? [] : await commitsIn(repo, `${stoppedAt}..${head}`);
  // If no commit of the agent's lies under theirs, or they have gone elsewhere, an undo goes back no further.
  const hasOwn =
    stoppedAt !== climb.summit.head &&
    branch === climb.summit.branch &&
    (await isAncestor(repo, climb.summit.head, head));
  const summit = {
    tree: await withUserChanges(loop, repo, climb.summit.tree, changes),
    head: hasOwn ? climb.summit.head : head,
    branch,
  };
  const owed = climb.owed && { ...climb.owed, tree: await withUserChanges(loop, repo, climb.owed.tree, changes) };
  loop.record({ type: "summit-moved", summit, owed, commits: theirs.map(({ identity }) => identity) });
}

/** Call only while no agent is at work: whatever has changed since we last looked is then another's. Returns the present tree. */
export async function keepOthersChanges(loop: Loop): Promise<string> {
  const repo = repoOf(loop);
  const now = await keepTree(loop, repo);
  const { climb, checkpoint } = loop.run;
  const { known: from = now.tree } = loop.lane;
  if (!climb) return now.tree;
  const ownership = ownershipOf(loop);
  const isTheirs = (path: GitPath) => ownership.of(path) === "work" && !climb.rewrites?.includes(path);
  const paths = [...(await differences(repo, from, now.tree)).keys()].filter(isTheirs);
  const since = checkpoint?.head && checkpoint.head !== now.head && climb.summit.head !== now.head && checkpoint.head;
  const commits = since ? (await commitsIn(repo, `${since}..${now.head}`)).map(({ identity }) => identity) : [];
  if (!paths.length && commits.every((commit) => climb.usersCommits?.includes(commit))) return now.tree;
  const { tree } = await transfer(repo, climb.summit.tree, { from, to: now.tree, prefer: "change", only: isTheirs });
  const summit = { ...climb.summit, tree: await holdTree(loop, repo, tree) };
  loop.record({ type: "summit-moved", summit, owed: climb.owed, commits });
  loop.record({
    type: "user-changes",
    whileMeasuring: true,
    from,
    to: now.tree,
    files: firstFew(paths.map(toText), 10),
    commits,
  });
  return now.tree;
}
