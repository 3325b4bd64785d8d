import { firstFew, oneLine, slug } from "../../common/text.ts";
import { type Commit, commitRemoval, commitsIn, localCommits, planRemoval, showCommit } from "../../git/commits.ts";
import { git, gitMaybe, unlessRefused } from "../../git/git.ts";
import { branchExists, commitTree, freeBranch, headOf } from "../../git/history.ts";
import { listIndex, withHiddenFrom } from "../../git/index-file.ts";
import type { HeadMove } from "../../git/move-head.ts";
import { planHeadMove } from "../../git/move-head.ts";
import type { GitPath } from "../../git/paths.ts";
import { showPaths, toText } from "../../git/paths.ts";
import { dirtyPaths } from "../../git/status.ts";
import { isRepository } from "../../git/submodules.ts";
import { transfer, treeOf } from "../../git/trees.ts";
import { writePlan } from "../../plans/file.ts";
import type { EventOf } from "../../state/events.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { noteTest, planPath } from "../../store/plan-files.ts";
import { holdTree, keepTree, leftOut } from "../../workspace/checkpoints/take.ts";
import { unfinishedMessage } from "../../workspace/commits/commit.ts";
import { recordPaths } from "../../workspace/ownership/observe.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import { branchTip, repoOf } from "../../workspace/repo.ts";
import { masked } from "../../workspace/secrets/mask.ts";
import type { PlannedFiles } from "../../workspace/takeback.ts";
import { planFiles, takeBack } from "../../workspace/takeback.ts";
import { acceptedPlan, auditPlan } from "./accepted.ts";
import { liveProgress } from "./plan-files.ts";
import { addEntry } from "./progress.ts";

const MOST_LISTED = 20;

type StartedStory = EventOf<"story-started">;

/** Saves all of a story's work on a branch, and takes it out of the way of the next. */
export async function setAside(checkout: Checkout, story: StartedStory, reason: string): Promise<void> {
  const repo = repoOf(checkout);
  const { id, title } = story;
  const branch = await freeBranch(repo, `ralph-blocked/${slug(id) || "story"}-${checkout.run.id}`);
  const head = await unlessRefused(headOf(repo));
  const save = async (tree: string, tip?: string) => {
    const parents = [head, tip].filter((commit) => commit !== undefined);
    const commit = await commitTree(
      repo,
      tree,
      parents,
      await unfinishedMessage(checkout.loop, `${id} - ${title}`, reason),
    );
    await git(repo, ["update-ref", `refs/heads/${branch}`, commit]);
  };
  const skipped = { type: "story-skipped", id, title, branch, reason } as const;
  if (story.worktree) {
    await save((await keepTree(checkout, repo)).tree);
    checkout.record({ ...skipped, left: checkout.lane.base });
  } else {
    const { files, move, ...takenOut } = await planTakingOut(checkout, story);
    // The agent may have left commits on the plan's branch and then switched to another.
    await save(await withHiddenFrom(repo, files.from, story.head), move.was.tip);
    // Its ignore rules go with it, and what they covered must not fall to the next story.
    recordPaths(checkout, "ignored", files.ignored);
    const paths = firstFew([...files.writes, ...files.deletes].map(toText).sort(), MOST_LISTED);
    await takeBack(checkout, { files, head: move, result: { ...skipped, ...takenOut, files: paths } });
    const repositories = (await dirtyPaths(repo)).filter((path) => isRepository(repo, path));
    if (repositories.length)
      checkout.notice(
        `No branch can hold other repositories, so these are left as they are: ${showPaths(repositories)}`,
      );
    if (auditPlan(checkout).problem) writePlan(planPath(checkout.loop), acceptedPlan(checkout.loop));
  }
  const entry = `Set aside: ${reason}\nIts work is on the branch ${branch}.`;
  await checkout.loop.inTurn(async () =>
    addEntry(await liveProgress(checkout.loop), story, await masked(checkout.loop, entry)),
  );
}

/** What takes the story's files and commits out of the shared checkout. The user's and a remote's stay. */
async function planTakingOut(
  checkout: Checkout,
  story: StartedStory,
): Promise<{ files: PlannedFiles; move: HeadMove; left: string; commits: string[] }> {
  const repo = repoOf(checkout);
  const tip = await branchTip(checkout.loop);
  const commits = await commitsOfStory(checkout, story, tip);
  const removal = await planRemoval(repo, checkout.run.plan?.base ?? story.head, tip, commits);
  const { tree } = await transfer(repo, story.tree, { from: story.head, to: removal.tree, prefer: "change" });
  const ownership = ownershipOf(checkout);
  const only = (path: GitPath) => ownership.of(path) !== "notes";
  const files = await planFiles(checkout, repo, tree, {
    leftOut: leftOut(checkout.loop, "story"),
    only,
    modesOf: story.tree,
  });
  const target = await commitRemoval(repo, removal, `revert: set ${oneLine(story.id)} aside`);
  // The story's branch will lack these, so they are saved apart.
  const hidden = new Set((await listIndex(repo)).hidden);
  const overwritten = [...files.overwritten, ...files.writes.filter((path) => hidden.has(path))];
  return {
    files: { ...files, overwritten },
    move: { ...(await planHeadMove(repo, branchOf(checkout.run), target)), resetsIndex: true },
    left: await holdTree(checkout.loop, repo, await withHiddenFrom(repo, tree, story.head)),
    commits: firstFew(commits.map(showCommit), MOST_LISTED),
  };
}

async function commitsOfStory(checkout: Checkout, story: StartedStory, tip: string): Promise<Commit[]> {
  const repo = repoOf(checkout);
  // After a rebase, the commits that it began on are in the range too, as copies.
  const older = new Set((await commitsIn(repo, `${tip}..${story.head}`)).map(({ identity }) => identity));
  const recent = (await localCommits(repo, `${story.head}..${tip}`)).filter(({ identity }) => !older.has(identity));
  const { buried = [] } = checkout.lane;
  const all = buried.length ? await commitsIn(repo, `${checkout.run.plan?.base}..${tip}`) : recent;
  return all.filter(({ id, identity }) => buried.includes(identity) || recent.some((commit) => commit.id === id));
}

/** Gives a story that was set aside its work again, and returns what the agent is told of that. */
export async function bringWorkBack(
  checkout: Checkout,
  id: string,
  present: string,
): Promise<{ tree: string; told: string } | undefined> {
  const repo = repoOf(checkout);
  const events = checkout.run.resumed ? checkout.loop.events() : [];
  const last = events.findLast(
    (event) => event.type === "rolled-back" || (event.type === "story-skipped" && event.id === id),
  );
  if (last?.type !== "story-skipped" || !(await branchExists(repo, last.branch))) return undefined;
  const to = `refs/heads/${last.branch}`;
  const from =
    (last.left && (await unlessRefused(treeOf(repo, last.left)))) || (await gitMaybe(repo, ["merge-base", "HEAD", to]));
  if (!from) return undefined;
  const isNote = noteTest(checkout.loop);
  const { tree, clashes } = await transfer(repo, present, {
    from,
    to,
    prefer: "target",
    only: (path) => !isNote(path),
  });
  const rest = clashes.length
    ? ` In ${showPaths(clashes)} some of it clashed with later work and was left out; it is on the branch ${last.branch}.`
    : "";
  return { tree, told: `This story was set aside before (${last.reason}). Its work is in the files again.${rest}` };
}
