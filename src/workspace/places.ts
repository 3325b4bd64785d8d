import { mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, sep } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { isInside, listFolder, remove } from "../common/files.ts";
import { cacheFolder } from "../common/home.ts";
import { digest } from "../common/text.ts";
import type { Repo } from "../git/repo.ts";
import type { Checkout } from "../store/checkout.ts";
import type { Loop } from "../store/loop.ts";

const ABANDONED_AFTER = 14 * 86_400_000;

/** Outside the project, where its test runners would collect them and resolve packages upwards. */
function checkoutsFolder(loop: Loop): string {
  const cache = cacheFolder();
  const inProject = !cache || isInside(loop.homeRepo?.top ?? loop.home, cache);
  return inProject ? join(tmpdir(), `ralph-checkouts-${process.getuid?.() ?? ""}`) : join(cache, "checkouts");
}

/** The folder of a run's disposable checkouts. */
export function checkoutsOf(loop: Loop): string {
  return join(checkoutsFolder(loop), `${loop.run.id}-${digest(loop.home + loop.run.startedAt)}`);
}

/** Removes a run's own, and those of runs that never ended. */
export function removeCheckouts(loop: Loop): void {
  const all = listFolder(checkoutsFolder(loop)).map((name) => join(checkoutsFolder(loop), name));
  for (const folder of all) {
    orUndefined(() => {
      if (folder === checkoutsOf(loop) || Date.now() - statSync(folder).mtimeMs > ABANDONED_AFTER) remove(folder);
    });
  }
}

/** A checkout is as deep as the project's last folders, and named like them, so that ../shared has a place. */
export function topWithin(folder: string, projectTop: string): string {
  return join(folder, ...projectTop.split(sep).slice(1).slice(-3));
}

/** The folder around a run's own worktree. It holds real work, so it is not in a cache. */
export function worktreeFolderFor(repo: Repo, id: string): string {
  const { XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  const data = XDG_DATA_HOME || LOCALAPPDATA || join(homedir(), ".local", "share");
  mkdirSync(data, { recursive: true });
  return join(realpathSync(data), "ralph", "worktrees", `${id}-${digest(repo.common)}`);
}

export function worktreeFolderOf({ run }: Loop): string | undefined {
  return run.worktree?.folder;
}

/** Beside a worktree, for what must lie outside it. */
export function homeOf(worktree: string): string {
  return `${worktree}.home`;
}

/** A lane's work tree, and those that it stands in for, nearest first. */
export function originsOf(checkout: Checkout): Repo[] {
  const { repo, loop } = checkout;
  const { homeRepo } = checkout.loop;
  const repos = [repo, loop.main.repo, homeRepo].filter((each) => each !== undefined);
  return [...new Map(repos.map((each) => [each.top, each])).values()];
}
