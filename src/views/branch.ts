import { quote } from "../process/shell.ts";
import { isCiOpen } from "../state/ci.ts";
import type { OwnWorktree } from "../state/events.ts";
import type { Run } from "../state/run.ts";
import { baseBranchOf, branchOf } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { publicationLine } from "./events.ts";
import type { Phrase } from "./phrase.ts";
import { typed } from "./phrase.ts";

/** Where the work of a run that commits is, and how to take it. */
export function deliveryOf(loop: Loop): Phrase[] {
  const install = loop.run.status === "running" ? undefined : loop.run.changes?.install;
  const installing = install ? [["The dependencies have changed. To install them: ", typed(install.join(" && "))]] : [];
  const others = (loop.run.changes?.elsewhere ?? []).map((branch) => [
    `Commits were made on another branch: ${branch}`,
  ]);
  return [...branchLine(loop), ...others, ...installing];
}

function branchLine(loop: Loop): Phrase[] {
  const { run } = loop;
  const { worktree, delivered, landedIn } = run;
  const branch = branchOf(run);
  if (!branch) return [];
  if (landedIn) return [[`The branch ${branch} has been merged into ${landedIn}`]];
  if (run.status === "running" || (worktree && !delivered))
    return [[`On the branch ${branch}${worktree ? `, in ${loop.main.dir}` : ""}`]];
  if (run.rolledBack?.iteration === 0) return [[`None of its work is left on the branch ${branch}`]];
  if (worktree ? !delivered?.inTheWay : !run.plan?.landed) return [[`Nothing is committed on ${branch}`]];
  if (run.status !== "completed" || run.rolledBack) return [[`The unfinished work is on the branch ${branch}`]];
  const here = `The work is on the branch ${branch}`;
  const isHeldBack = isCiOpen(run) || run.ci?.state === "closed";
  const from = baseBranchOf(run);
  if (isHeldBack || (!worktree && !from)) return [[here]];
  const inTheWay = delivered?.inTheWay ?? [];
  const steps = [
    // Git will not merge over an uncommitted plan, and the stash keeps it.
    inTheWay.length > 0 && `git stash push --include-untracked -- ${inTheWay.map(quote).join(" ")}`,
    !worktree && from && `git switch ${quote(from)}`,
    `git merge ${quote(branch)}`,
  ];
  return [[`${here}. To merge it: `, typed(steps.filter(Boolean).join(" && "))]];
}

export function publicationOf({ published, pullRequest, rolledBack, ci, id }: Run): Phrase[] {
  if (pullRequest && rolledBack && (!published || published.at < rolledBack.at))
    return [[`${pullRequest} still has the work that was rolled back. To update it: `, typed(`ralph pr --run ${id}`)]];
  if (!published) return pullRequest ? [[`Pull request: ${pullRequest}`]] : [];
  if (published.isEmpty) return [[publicationLine(published)]];
  if (!published.url && pullRequest) {
    const retry = ci?.state === "closed" ? [] : [". To try again: ", typed(`ralph pr --run ${id}`)];
    return [[`✗ ${pullRequest} is not up to date: ${published.problem}`, ...retry]];
  }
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
