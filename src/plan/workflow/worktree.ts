import { copyFileSync, existsSync, mkdirSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { decode } from "../../common/encoding.ts";
import { attempt } from "../../common/errors.ts";
import { isInside, pathFrom, readSlice, remove, sizeOf, writeAtomic } from "../../common/files.ts";
import { digest, oneLine, slug } from "../../common/text.ts";
import { runForResult } from "../../gates/command.ts";
import { moveBaseline } from "../../gates/load.ts";
import { git, gitList, gitMaybe } from "../../git/git.ts";
import { fileAt, headOf } from "../../git/history.ts";
import { Halt } from "../../rules/events.ts";
import { Loop } from "../../store/loop.ts";
import { WORKTREES } from "../../store/places.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { keepTree } from "../../workspace/checkpoints.ts";
import { readPlan } from "../format/file.ts";
import { acceptedPlan } from "./accepted.ts";
import { repoOf } from "./branch.ts";
import { carryOver } from "./progress.ts";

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
      await git(repoOf(main), [
        "worktree",
        "add",
        "--force",
        "--force",
        "--detach",
        worktree,
        await headOf(repoOf(main)),
      ]);
      await moveBaseline(open(), {});
    });
  }
  const lane = open();
  mkdirSync(lane.dir, { recursive: true });
  if (main.settings.setup) await setUp(lane, main.settings.setup);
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
    if (!existsSync(main.path("lanes", laneName(id), "landed"))) continue;
    const passed = { type: "story-passed", id, title, commit: await headOf(repoOf(main)) } as const;
    if (main.run.lanes[laneName(id)]) main.journal.append(passed, laneName(id));
    await removeWorktree(main, id);
  }
}

/** Gives a worktree copies of the plan and the progress file for one iteration. */
export async function lendFiles(lane: Loop): Promise<void> {
  await collectFiles(lane);
  const progress = progressPath(lane);
  writeAtomic(lane.path("lent-progress"), wholeFile(progress), { durable: false });
  for (const path of [planPath(lane), progress].filter((each) => existsSync(each))) {
    const copy = copyIn(lane, path);
    if (!copy) continue;
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(path, copy);
  }
  lane.seen = undefined;
}

/** Takes the agent's notes to the real progress file, clears the copies away, and returns the flags that it set. */
export async function collectFiles(lane: Loop): Promise<string[]> {
  const lent = lane.path("lent-progress");
  const [plan, progress] = [planPath(lane), progressPath(lane)].map((path) => copyIn(lane, path));
  if (!existsSync(lent) || !plan || !progress) return [];
  const passed = new Set(
    acceptedPlan(lane)
      .stories.filter((story) => story.passes)
      .map((story) => story.id),
  );
  const flagged = attempt(() => readPlan(plan))?.stories.filter((story) => story.passes && !passed.has(story.id)) ?? [];
  await lane.inTurn(async () => {
    carryOver(progressPath(lane), decode(wholeFile(lent)).text, decode(wholeFile(progress)).text);
    remove(lent);
  });
  await clearCopies(lane);
  return flagged.map((story) => story.id);
}

/** Only the main tree writes these two files, so a story's commit must not touch them. */
export async function clearCopies(lane: Loop): Promise<void> {
  const repo = repoOf(lane);
  const base = await git(repo, ["merge-base", "HEAD", await headOf(repoOf(lane.main))]);
  for (const copy of [planPath(lane), progressPath(lane)].flatMap((path) => copyIn(lane, path) ?? [])) {
    const original = await fileAt(repo, base, pathFrom(repo.top, copy));
    if (original) writeAtomic(copy, original, { durable: false });
    else remove(copy);
  }
  lane.seen = undefined;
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
  const made = await gitList(repo, [
    "diff-tree",
    "-r",
    "-z",
    "--name-only",
    "--diff-filter=A",
    before.tree,
    (await keepTree(lane, repo)).tree,
  ]);
  if (!existsSync(lane.path("setup.json"))) writeAtomic(lane.path("setup.json"), JSON.stringify(made));
}

function copyIn(lane: Loop, path: string): string | undefined {
  const { top } = repoOf(lane.main);
  return isInside(top, path) ? join(repoOf(lane).top, pathFrom(top, path)) : undefined;
}

function wholeFile(path: string): Buffer {
  return existsSync(path) ? readSlice(path, 0, sizeOf(path)) : Buffer.alloc(0);
}
