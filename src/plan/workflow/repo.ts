import { InputError } from "../../common/errors.ts";
import { operationInProgress, tipOf } from "../../git/history.ts";
import type { Repo } from "../../git/repo.ts";
import type { Loop } from "../../store/loop.ts";

export function repoOf(loop: Loop): Repo {
  if (!loop.repo) throw new InputError("A plan needs git, and this run began without it. Start a new run.");
  return loop.repo;
}

export function branchTip(loop: Loop): Promise<string> {
  return tipOf(repoOf(loop.main), loop.run.plan?.branch);
}

export function requireNoOperation(repo: Repo): void {
  const operation = operationInProgress(repo);
  if (!operation) return;
  throw new InputError(
    `A plan cannot commit in the middle of a ${operation}. Finish that, or type: git ${operation} --abort`,
  );
}
