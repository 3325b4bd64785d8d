import { quote } from "../process/shell.ts";
import type { OwnWorktree } from "../state/events.ts";
import type { Run } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { publicationLine } from "./events.ts";
import type { Phrase } from "./phrase.ts";
import { typed } from "./phrase.ts";

/** Where the work of a run with its own worktree is, and how to take it. */
export function deliveryOf(loop: Loop): Phrase[] {
  const { run } = loop;
  const { dir } = loop.main;
  const { worktree, delivered, status } = run;
  if (!worktree) return [];
  if (status === "running" || !delivered) return [[`On the branch ${worktree.branch}, in ${dir}`]];
  if (!delivered.inTheWay) return [[`Nothing is committed on ${worktree.branch}`]];
  const merge = `git merge ${quote(worktree.branch)}`;
  // Git will not merge over an uncommitted plan, and the stash keeps it.
  const stash = `git stash push --include-untracked -- ${delivered.inTheWay.map(quote).join(" ")} && `;
  const work = status === "completed" ? "The work" : "The unfinished work";
  const command = typed(`${delivered.inTheWay.length ? stash : ""}${merge}`);
  return [[`${work} is on the branch ${worktree.branch}. To merge it: `, command]];
}

export function publicationOf({ published, id }: Run): Phrase[] {
  if (!published) return [];
  const retry = published.url ? [] : [". To open it: ", typed(`ralph pr --run ${id}`)];
  const carried = published.carried?.length
    ? [[`Pushed with it, from before the run: ${published.carried.join("; ")}`]]
    : [];
  return [[publicationLine(published), ...retry], ...carried];
}

/** What brings back the files that a rollback has replaced. */
export function restoreCommand(saved: string, worktree?: OwnWorktree): string {
  return worktree
    ? `git -C ${quote(worktree.top)} restore --overlay --source=${saved} -- .`
    : `git restore --overlay --source=${saved} -- :/`;
}
