import { quote } from "../process/shell.ts";
import type { Run } from "../rules/run.ts";
import type { Loop } from "../store/loop.ts";

/** Where the work of a run with its own worktree is, and how to take it. */
export function deliveryLines({ run, dir }: Loop): string[] {
  const { worktree, delivered, status } = run;
  if (!worktree) return [];
  if (status === "running" || !delivered) return [`On the branch ${worktree.branch}, in ${dir}`];
  if (!delivered.inTheWay) return [`Nothing is committed on ${worktree.branch}`];
  const merge = `git merge ${quote(worktree.branch)}`;
  // Git will not merge over an uncommitted plan, and the stash keeps it.
  const stash = `git stash push --include-untracked -- ${delivered.inTheWay.map(quote).join(" ")} && `;
  const work = status === "completed" ? "The work" : "The unfinished work";
  return [
    `${work} is on the branch ${worktree.branch}. To merge it: ${delivered.inTheWay.length ? stash : ""}${merge}`,
  ];
}

export function publicationLines({ published, id }: Run): string[] {
  if (!published) return [];
  if (published.url) return [`${published.draft ? "Draft pull request" : "Pull request"}: ${published.url}`];
  return [`✗ No pull request: ${published.problem}. To try again: ralph pr --run ${id}`];
}
