import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFolder } from "../common/files.ts";
import { commitsIn, showCommit } from "../git/commits.ts";
import { showPaths } from "../git/paths.ts";
import { keepsStateFile } from "../state/events.ts";
import { allEvents } from "../store/journal.ts";
import { Loop } from "../store/loop.ts";
import { WORKTREES } from "../store/places.ts";
import { currentStatus, isDriven, runsAround } from "../store/runs.ts";
import { takeWorktreeAway, unsavedFiles } from "../workspace/worktrees/remove.ts";

export interface Cleaning {
  run: string;
  path: string;
  /** Why it stays. */
  unsaved?: string;
}

/** Removes the worktrees of finished runs, unless they hold work that is nowhere else. */
export async function cleanWorktrees(dir: string, dryRun: boolean): Promise<Cleaning[]> {
  const cleanings: Cleaning[] = [];
  for (const loop of runsAround(dir).filter((each) => !keepsStateFile(currentStatus(each).status) && !isDriven(each))) {
    const lanes = await cleanLanes(loop, dryRun);
    cleanings.push(...lanes);
    const { worktree, id } = loop.run;
    if (!worktree || !existsSync(worktree.top)) continue;
    const unsaved = lanes.some((lane) => lane.unsaved)
      ? "a story's worktree in it"
      : await unsavedIn(loop, worktree.top, []);
    cleanings.push({ run: id, path: worktree.top, unsaved });
    if (!unsaved && !dryRun) await takeWorktreeAway(loop, "");
  }
  return cleanings;
}

async function cleanLanes(main: Loop, dryRun: boolean): Promise<Cleaning[]> {
  const { repo, run } = main;
  const folder = repo ? join(repo.top, WORKTREES, run.id) : "";
  const names = listFolder(folder).filter((name) => /^story-[^.]*$/.test(name));
  const aside = allEvents(main.journal.folder).flatMap((event) => (event.type === "story-skipped" ? event.branch : []));
  const cleanings: Cleaning[] = [];
  for (const name of names) {
    const worktree = join(folder, name);
    const unsaved = await unsavedIn(new Loop(main.journal, { main, name, worktree, slot: 1 }), worktree, aside);
    cleanings.push({ run: run.id, path: worktree, unsaved });
    if (!unsaved && !dryRun) await takeWorktreeAway(main, name);
  }
  return cleanings;
}

/** What would be lost with a worktree. `branches` may hold its work, besides its own HEAD. */
async function unsavedIn(loop: Loop, top: string, branches: string[]): Promise<string | undefined> {
  const { repo } = loop;
  if (repo?.top !== top) return "files that git no longer knows";
  const [nameless] = await commitsIn(repo, "HEAD", "--not", "--branches", "--remotes", "--tags");
  if (nameless) return `the commit ${showCommit(nameless)}`;
  return showPaths(await unsavedFiles(loop, repo, branches), 20) || undefined;
}
