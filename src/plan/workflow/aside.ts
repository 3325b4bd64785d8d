import { pathFrom } from "../../common/files.ts";
import { oneLine, slug } from "../../common/text.ts";
import { git } from "../../git/git.ts";
import { anyPushed, commitTree, freeBranch } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import { restoreTree } from "../../git/restore.ts";
import type { EventOf } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { keepTree, leftOut } from "../../workspace/checkpoints.ts";
import { writePlan } from "../format/file.ts";
import { acceptedPlan, auditPlan } from "./accepted.ts";
import { repoOf } from "./branch.ts";
import { addEntry } from "./progress.ts";

/** Saves all of a story's work on a branch, and takes it out of the way of the next. */
export async function setAside(loop: Loop, story: EventOf<"story-started">, reason: string): Promise<void> {
  const repo = repoOf(loop);
  const { id, title } = story;
  const branch = await freeBranch(repo, `ralph-blocked/${slug(id) || "story"}-${loop.run.id}`);
  const save = async (tree: string) => {
    // The agent may have left commits on the plan's branch and then switched to another.
    const home = !story.worktree && loop.run.plan?.branch;
    const commit = await commitTree(
      repo,
      tree,
      ["HEAD", ...(home ? [`refs/heads/${home}`] : [])],
      `wip: ${oneLine(`${id} - ${title}`, 120)}\n\n${reason}`,
    );
    await git(repo, ["update-ref", `refs/heads/${branch}`, commit]);
  };
  if (story.worktree) await save((await keepTree(loop, repo)).tree);
  else {
    // The plan and the notes are the run's, not the story's.
    const keep = [planPath(loop), progressPath(loop)].map((path) => pathFrom(repo.top, path));
    await restoreTree(repo, {
      tree: story.tree,
      leftOut: leftOut(loop, "story"),
      keep,
      index: loop.path("scratch-index"),
      save,
    });
    await rewind(loop, repo, story);
    if (auditPlan(loop).problem) writePlan(planPath(loop), acceptedPlan(loop));
  }
  await loop.inTurn(async () =>
    addEntry(progressPath(loop), story, `Set aside: ${reason}\nIts work is on the branch ${branch}.`),
  );
  loop.record({ type: "story-skipped", id, title, branch, reason });
}

/** Moves the branch back to where the story began; or, if its commits were pushed, adds one that undoes them. */
async function rewind(loop: Loop, repo: Repo, { id, head }: EventOf<"story-started">): Promise<void> {
  const branch = loop.run.plan?.branch;
  if (branch) await git(repo, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  const pushed = await anyPushed(repo, head);
  const target = pushed ? await commitTree(repo, `${head}^{tree}`, ["HEAD"], `revert: set ${oneLine(id)} aside`) : head;
  await git(repo, ["reset", "--quiet", target]);
}
