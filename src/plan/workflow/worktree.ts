import { existsSync, mkdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../common/errors.ts";
import { readIfThere, remove, writeAtomic } from "../../common/files.ts";
import { digest, oneLine, slug } from "../../common/text.ts";
import { baselinePath } from "../../gates/baseline.ts";
import { runForResult } from "../../gates/command.ts";
import { moveBaseline } from "../../gates/load.ts";
import { changedPaths } from "../../git/diff.ts";
import { git, gitMaybe } from "../../git/git.ts";
import { headOf, isAncestor } from "../../git/history.ts";
import { Halt } from "../../rules/events.ts";
import { Loop } from "../../store/loop.ts";
import { WORKTREES } from "../../store/places.ts";
import { keepTree } from "../../workspace/checkpoints.ts";
import { acceptedPlan } from "./accepted.ts";
import { repoOf } from "./branch.ts";
import { collectFiles } from "./lending.ts";

export function laneName(id: string): string {
  return slug(id) === id ? `story-${id}` : `story-${slug(id)}-${digest(id)}`;
}

function worktreePath(main: Loop, id: string): string {
  return join(repoOf(main).top, WORKTREES, main.run.id, laneName(id));
}

/** A story's own worktree, made or found again, and set up. */
export async function openLane(main: Loop, id: string, slot: number): Promise<Loop> {
  const name = laneName(id);
  const worktree = worktreePath(main, id);
  const open = () => new Loop(main.journal, { main, name, worktree, slot });
  // One that the journal does not know holds no work: a crash left it half made.
  if (!main.run.lanes[name]?.iteration || !existsSync(join(worktree, ".git"))) {
    await main.inTurn(async () => {
      await removeWorktree(main, id);
      const tip = await headOf(repoOf(main));
      await git(repoOf(main), ["worktree", "add", "--force", "--force", "--detach", worktree, tip]);
    });
  }
  const lane = open();
  mkdirSync(lane.dir, { recursive: true });
  if (main.settings.setup) await setUp(lane, main.settings.setup);
  if (!existsSync(baselinePath(lane))) {
    await collectFiles(lane);
    await moveBaseline(lane, {});
  }
  return lane;
}

export async function removeWorktree(main: Loop, id: string): Promise<void> {
  const worktree = worktreePath(main, id);
  remove(worktree);
  await gitMaybe(repoOf(main), ["worktree", "remove", "--force", "--force", worktree]);
  remove(main.path("lanes", laneName(id)));
  for (const folder of [dirname(worktree), dirname(dirname(worktree))]) attempt(() => rmdirSync(folder));
}

/** A crash can come between a story's landing and the removal of its worktree. */
export async function clearLanded(main: Loop): Promise<void> {
  for (const { id, title } of acceptedPlan(main).stories.filter((story) => story.passes)) {
    // A person may also have set the flag by hand, over work that never landed.
    if (!(await hasLanded(main, laneName(id)))) continue;
    const passed = { type: "story-passed", id, title, commit: await headOf(repoOf(main)) } as const;
    if (main.run.lanes[laneName(id)]) main.journal.append(passed, laneName(id));
    await removeWorktree(main, id);
  }
}

/** Whether the commit that a lane last made is on the plan's branch. */
export async function hasLanded(main: Loop, name: string): Promise<boolean> {
  const commit = readIfThere(main.path("lanes", name, "landed"));
  // Format version 1 wrote an empty file, once the branch had moved.
  return commit === "" || (!!commit && (await isAncestor(repoOf(main), commit, "HEAD")));
}

async function setUp(lane: Loop, setup: string): Promise<void> {
  const repo = repoOf(lane);
  const before = await keepTree(lane, repo);
  const { ok, summary, detail = "", log } = await runForResult(lane, setup, `setup-${lane.laneName}`);
  if (!ok)
    throw new Halt({
      status: "failed",
      reason: `--setup ${summary}: ${oneLine(detail.slice(-200))} (see ${log}). Correct it, and resume with --setup`,
    });
  const after = await keepTree(lane, repo);
  const made = await changedPaths(repo, before.tree, after.tree, ["--diff-filter=A"]);
  if (!existsSync(lane.path("setup.json"))) writeAtomic(lane.path("setup.json"), JSON.stringify(made));
}
