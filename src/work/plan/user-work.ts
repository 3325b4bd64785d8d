import { InputError } from "../../common/errors.ts";
import { leaveOutGenerated } from "../../gates/load.ts";
import { commitToKeep, localCommits } from "../../git/commits.ts";
import { git } from "../../git/git.ts";
import { headOf, stagePathsFrom } from "../../git/history.ts";
import { listIndex, withHiddenFrom } from "../../git/index-file.ts";
import type { GitPath } from "../../git/paths.ts";
import { showPaths } from "../../git/paths.ts";
import { stagedPaths } from "../../git/status.ts";
import { differences, transfer, treeOf } from "../../git/trees.ts";
import type { Checkout } from "../../store/checkout.ts";
import { holdTree, keepTree } from "../../workspace/checkpoints/take.ts";
import { recordPaths } from "../../workspace/ownership/observe.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import type { Adoption, UserChanges } from "../../workspace/ownership/user-changes.ts";
import { takeInUserChanges } from "../../workspace/ownership/user-changes.ts";
import { repoOf } from "../../workspace/repo.ts";

const MESSAGE = "chore: keep the edits made while the plan was stopped";

/**
 * On resume. The user's edits to tracked files become a commit of their own, their new files are kept out of ours, and
 * the open story begins after all that, so that setting it aside takes none of it. `cameFrom` is the branch that the
 * user was on, if not the plan's.
 */
export async function takeInUserWork(checkout: Checkout, branch: string, cameFrom?: string): Promise<void> {
  const repo = repoOf(checkout);
  const { story, stopPoint, base, buried = [] } = checkout.lane;
  const head = await headOf(repo);
  const adopt: Adoption = async (changes) => {
    const { edits, additions } = await uncommittedPart(checkout, head, changes);
    if (cameFrom && edits.length) {
      throw new InputError(
        `You have uncommitted changes on ${cameFrom}, and the plan works on ${branch}: ${showPaths(edits)}. Commit them, or type: git stash`,
      );
    }
    const tip = edits.length ? await commitEdits(checkout, branch, head, changes, edits) : head;
    if (additions.length) {
      recordPaths(checkout, "theirs", additions);
      changes.now = await keepTree(checkout, repo);
    }
    const { stoppedAt } = changes;
    if (!story || (tip === stoppedAt && !changes.files.size)) return undefined;
    const moved = async (tree: string) => {
      const committed = await transfer(repo, tree, { from: stoppedAt, to: head, prefer: "change" });
      return changes.addTo(await holdTree(checkout.loop, repo, committed.tree));
    };
    const under = tip === stoppedAt ? [] : await localCommits(repo, `${story.head}..${stoppedAt}`);
    const own = [...buried, ...under.map(({ identity }) => identity)];
    const beginning = { head: tip === stoppedAt ? story.head : tip, tree: await moved(story.tree), own };
    return { story: beginning, base: base && (await moved(base)) };
  };
  // With no story open and no snapshot, the run left nothing uncommitted but the hidden edits that it found.
  const committed = async () => withHiddenFrom(repo, await treeOf(repo, head), checkout.run.first?.tree ?? head);
  const left = !stopPoint || story || stopPoint.tree ? stopPoint : { ...stopPoint, tree: await committed() };
  await takeInUserChanges(checkout, adopt, left);
}

/** Of what the user changed, the paths that they have not committed, and have not hidden from git. */
async function uncommittedPart(
  checkout: Checkout,
  head: string,
  changes: UserChanges,
): Promise<{ edits: GitPath[]; additions: GitPath[] }> {
  const repo = repoOf(checkout);
  const uncommitted = await differences(repo, head, changes.now.tree);
  const staged = new Set(await stagedPaths(repo, head));
  await leaveOutGenerated(checkout);
  const ownership = ownershipOf(checkout);
  const hidden = new Set((await listIndex(repo)).hidden);
  const isWork = (path: GitPath) => ownership.of(path) === "work" && !hidden.has(path);
  const paths = [...changes.files.keys()].filter((path) => uncommitted.has(path) && isWork(path));
  const isUntracked = (path: GitPath) => !uncommitted.get(path)?.before && !staged.has(path);
  // A new file of the story's that the user has edited is committed like a tracked one, or it would go with the story.
  const isAddition = (path: GitPath) => isUntracked(path) && !changes.files.get(path)?.before;
  return { edits: paths.filter((path) => !isAddition(path)), additions: paths.filter(isAddition) };
}

/** The agent's uncommitted lines in the same files stay uncommitted. */
async function commitEdits(
  checkout: Checkout,
  branch: string,
  head: string,
  { from, now }: UserChanges,
  edits: GitPath[],
): Promise<string> {
  const repo = repoOf(checkout);
  const edited = new Set(edits);
  const { tree } = await transfer(repo, head, {
    from,
    to: now.tree,
    prefer: "change",
    only: (path) => edited.has(path),
  });
  if (tree === (await treeOf(repo, head))) return head;
  const commit = await commitToKeep(repo, tree, [head], MESSAGE);
  const move = async (to: string, was: string) => {
    await git(repo, ["update-ref", "-m", `commit: ${MESSAGE}`, `refs/heads/${branch}`, to, was]);
    await stagePathsFrom(repo, to, edits);
  };
  await move(commit, head);
  checkout.notice(
    `Your edits to ${showPaths(edits)} are now commit ${commit.slice(0, 7)}, so that what is committed is what was checked.`,
  );
  return commit;
}
