import { InputError } from "../../common/errors.ts";
import { leaveOutGenerated } from "../../gates/load.ts";
import { type Commit, commitsIn, commitToKeep, localCommits } from "../../git/commits.ts";
import { git } from "../../git/git.ts";
import { headOf, stagePathsFrom } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { showPaths } from "../../git/paths.ts";
import { stagedPaths } from "../../git/status.ts";
import { differences, transfer, treeOf } from "../../git/trees.ts";
import type { Loop } from "../../store/loop.ts";
import { holdTree, keepTree } from "../../workspace/checkpoints/take.ts";
import { recordPaths } from "../../workspace/ownership/observe.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { headAtStandstill } from "../../workspace/ownership/stopped-head.ts";
import {
  recordUserChanges,
  type UserChanges,
  userChangesSince,
  withUserChanges,
} from "../../workspace/ownership/user-changes.ts";
import { repoOf } from "../../workspace/repo.ts";

const MESSAGE = "chore: keep the edits made while the plan was stopped";

/**
 * On resume. The user's edits to tracked files become a commit of their own, their new files are kept out of ours, and
 * the open story begins after all that, so that setting it aside takes none of it. `cameFrom` is the branch that the
 * user was on, if not the plan's.
 */
export async function takeInUserWork(loop: Loop, branch: string, cameFrom?: string): Promise<void> {
  const repo = repoOf(loop);
  const { story, standstill, base, buried = [] } = loop.lane;
  const head = await headOf(repo);
  const stoppedAt = (standstill && (await headAtStandstill(repo, branch, standstill))) ?? head;

  if (!standstill) return;

  // With no story open and no snapshot, the run left nothing uncommitted.
  const left = story || standstill.tree ? standstill : { ...standstill, tree: await treeOf(repo, head) };
  const changes = await userChangesSince(loop, repo, left);
  const { edits, additions } = await uncommittedPart(loop, head, changes);
  if (cameFrom && edits.length) {
    throw new InputError(
      `You have uncommitted changes on ${cameFrom}, and the plan works on ${branch}: ${showPaths(edits)}. Commit them, or type: git stash`,
    );
  }
  const tip = edits.length ? await commitEdits(loop, branch, head, changes, edits) : head;
  if (additions.length) {
    recordPaths(loop, "theirs", additions);
    changes.now = await keepTree(loop, repo);
  }

  const moved = async (tree: string) => {
    const committed = await transfer(repo, tree, { from: stoppedAt, to: head, prefer: "change" });
    return withUserChanges(loop, repo, await holdTree(loop, repo, committed.tree), changes);
  };
  const identities = (commits: Commit[]) => commits.map(({ identity }) => identity);
  const before = new Set(identities(await commitsIn(repo, `${tip}..${stoppedAt}`)));
  const commits = identities(await commitsIn(repo, `${stoppedAt}..${tip}`)).filter((each) => !before.has(each));
  if (!story || (tip === stoppedAt && !changes.files.size))
    return recordUserChanges(loop, changes, { commits: commits.slice(0, 1000) });

  const own = tip === stoppedAt ? [] : identities(await localCommits(repo, `${story.head}..${stoppedAt}`));
  const beginning = {
    head: tip === stoppedAt ? story.head : tip,
    tree: await moved(story.tree),
    own: [...buried, ...own],
  };
  recordUserChanges(loop, changes, {
    commits: commits.slice(0, 1000),
    story: beginning,
    base: base && (await moved(base)),
  });
}

/** Of what the user changed, the paths that they have not committed. */
async function uncommittedPart(
  loop: Loop,
  head: string,
  changes: UserChanges,
): Promise<{ edits: GitPath[]; additions: GitPath[] }> {
  const repo = repoOf(loop);
  const uncommitted = await differences(repo, head, changes.now.tree);
  const staged = new Set(await stagedPaths(repo, head));
  await leaveOutGenerated(loop);
  const ownership = ownershipOf(loop);
  const paths = [...changes.files.keys()].filter((path) => uncommitted.has(path) && ownership.of(path) === "work");
  const isUntracked = (path: GitPath) => !uncommitted.get(path)?.before && !staged.has(path);
  // A new file of the story's that the user has edited is committed like a tracked one, or it would go with the story.
  const isAddition = (path: GitPath) => isUntracked(path) && !changes.files.get(path)?.before;
  return { edits: paths.filter((path) => !isAddition(path)), additions: paths.filter(isAddition) };
}

/** The agent's uncommitted lines in the same files stay uncommitted. */
async function commitEdits(
  loop: Loop,
  branch: string,
  head: string,
  { from, now }: UserChanges,
  edits: GitPath[],
): Promise<string> {
  const repo = repoOf(loop);
  const edited = new Set(edits);
  const { tree } = await transfer(repo, head, {
    from,
    to: now.tree,
    prefer: "change",
    only: (path) => edited.has(path),
  });
  if (tree === (await treeOf(repo, head))) return head;
  const commit = await commitToKeep(repo, tree, head, MESSAGE);
  const move = async (to: string, was: string) => {
    await git(repo, ["update-ref", "-m", `commit: ${MESSAGE}`, `refs/heads/${branch}`, to, was]);
    await stagePathsFrom(repo, to, edits);
  };
  await move(commit, head);
  loop.notice(
    `Your edits to ${showPaths(edits)} are now commit ${commit.slice(0, 7)}, so that what is committed is what was checked.`,
  );
  return commit;
}
