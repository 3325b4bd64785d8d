import { firstFew, oneLine, slug } from "../../common/text.ts";
import { type Commit, commitRemoval, commitsIn, localCommits, planRemoval, showCommit } from "../../git/commits.ts";
import { git, gitMaybe, unlessRefused } from "../../git/git.ts";
import { branchExists, commitTree, freeBranch, headOf, operationInProgress } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { showPaths, toText } from "../../git/paths.ts";
import { restore } from "../../git/restore.ts";
import { transfer, treeOf } from "../../git/trees.ts";
import type { EventOf } from "../../rules/events.ts";
import { allEvents } from "../../store/journal.ts";
import type { Loop } from "../../store/loop.ts";
import { noteTest, planPath } from "../../store/plan-files.ts";
import { branchTip, repoOf } from "../../work/repo.ts";
import { holdTree, keepTree, leftOut } from "../../workspace/checkpoints.ts";
import { recordPaths } from "../../workspace/observe.ts";
import { planRestoring } from "../../workspace/take-out.ts";
import { writePlan } from "../format/file.ts";
import { acceptedPlan, auditPlan } from "./accepted.ts";
import { liveProgress } from "./lending.ts";
import { addEntry } from "./progress.ts";

const MOST_LISTED = 20;

type StartedStory = EventOf<"story-started">;
type TakenOut = Pick<EventOf<"story-skipped">, "left" | "files" | "commits">;

/** Saves all of a story's work on a branch, and takes it out of the way of the next. */
export async function setAside(loop: Loop, story: StartedStory, reason: string): Promise<void> {
  const repo = repoOf(loop);
  const { id, title } = story;
  const branch = await freeBranch(repo, `ralph-blocked/${slug(id) || "story"}-${loop.run.id}`);
  const save = async (tree: string, parents: string[]) => {
    const commit = await commitTree(repo, tree, parents, `wip: ${oneLine(`${id} - ${title}`, 120)}\n\n${reason}`);
    await git(repo, ["update-ref", `refs/heads/${branch}`, commit]);
  };
  const head = await unlessRefused(headOf(repo));
  let takenOut: TakenOut;
  if (story.worktree) {
    await save((await keepTree(loop, repo)).tree, head ? [head] : []);
    takenOut = { left: loop.lane.base };
  } else {
    // The agent may have left commits on the plan's branch and then switched to another.
    const tip = await branchTip(loop);
    takenOut = await takeOut(loop, story, tip, (tree) => save(tree, head ? [head, tip] : [tip]));
  }
  const entry = `Set aside: ${reason}\nIts work is on the branch ${branch}.`;
  await loop.inTurn(async () => addEntry(await liveProgress(loop), story, entry));
  loop.record({ type: "story-skipped", id, title, branch, reason, ...takenOut });
}

/** Takes the story's files and commits out of the shared checkout. The user's and a remote's stay. */
async function takeOut(
  loop: Loop,
  story: StartedStory,
  tip: string,
  save: (tree: string) => Promise<void>,
): Promise<TakenOut> {
  const repo = repoOf(loop);
  const { branch = "", base = story.head } = loop.run.plan ?? {};
  const commits = await commitsOfStory(loop, story, tip);
  const removal = await planRemoval(repo, base, tip, commits);
  const { tree } = await transfer(repo, story.tree, { from: story.head, to: removal.tree, prefer: "change" });
  // The plan and the notes are the run's, not the story's.
  const isNote = noteTest(loop);
  const request = { leftOut: leftOut(loop, "story"), only: (path: GitPath) => !isNote(path), formsOf: story.tree };
  const restoration = await planRestoring(loop, repo, tree, request);
  const target = await commitRemoval(repo, removal, `revert: set ${oneLine(story.id)} aside`);

  await save(restoration.present);
  // Its ignore rules go with it, and what they covered must not fall to the next story.
  recordPaths(loop, "ignored", restoration.ignored);
  await restore(repo, restoration);
  if (branch) await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  for (const operation of ["rebase", "cherry-pick"]) {
    if (operationInProgress(repo) === operation) await gitMaybe(repo, [operation, "--quit"]);
  }
  await git(repo, ["reset", "--quiet", target]);
  if (auditPlan(loop).problem) writePlan(planPath(loop), acceptedPlan(loop));
  const files = [...restoration.writes, ...restoration.deletes].sort().map(toText);
  const left = await holdTree(loop, repo, tree);
  return { left, files: firstFew(files, MOST_LISTED), commits: firstFew(commits.map(showCommit), MOST_LISTED) };
}

async function commitsOfStory(loop: Loop, story: StartedStory, tip: string): Promise<Commit[]> {
  const repo = repoOf(loop);
  // After a rebase, the commits that it began on are in the range too, as copies.
  const older = new Set((await commitsIn(repo, `${tip}..${story.head}`)).map(({ identity }) => identity));
  const recent = (await localCommits(repo, `${story.head}..${tip}`)).filter(({ identity }) => !older.has(identity));
  const { buried = [] } = loop.lane;
  const all = buried.length ? await commitsIn(repo, `${loop.run.plan?.base}..${tip}`) : recent;
  return all.filter(({ id, identity }) => buried.includes(identity) || recent.some((commit) => commit.id === id));
}

/** Gives a story that was set aside its work again, and returns what the agent is told of that. */
export async function bringWorkBack(
  loop: Loop,
  id: string,
  present: string,
): Promise<{ tree: string; told: string } | undefined> {
  const repo = repoOf(loop);
  const events = loop.run.resumed ? allEvents(loop.journal.folder) : [];
  const last = events.findLast(
    (event) => event.type === "rolled-back" || (event.type === "story-skipped" && event.id === id),
  );
  if (last?.type !== "story-skipped" || !(await branchExists(repo, last.branch))) return undefined;
  const to = `refs/heads/${last.branch}`;
  const from =
    (last.left && (await unlessRefused(treeOf(repo, last.left)))) || (await gitMaybe(repo, ["merge-base", "HEAD", to]));
  if (!from) return undefined;
  const isNote = noteTest(loop);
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
