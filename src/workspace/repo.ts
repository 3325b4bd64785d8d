import { InputError } from "../common/errors.ts";
import { gitMaybe } from "../git/git.ts";
import { operationInProgress, tipOf } from "../git/history.ts";
import type { Repo } from "../git/repo.ts";
import { branchOf } from "../state/run.ts";
import type { Checkout } from "../store/checkout.ts";
import type { Loop } from "../store/loop.ts";

export function repoOf(checkout: Checkout): Repo {
  if (!checkout.repo) throw new InputError("This needs git, and the run began without it. Start a new run.");
  return checkout.repo;
}

export function branchTip(loop: Loop): Promise<string> {
  return tipOf(repoOf(loop.main), branchOf(loop.run));
}

export async function requireNoOperation(repo: Repo): Promise<void> {
  const operation = await operationInProgress(repo);
  if (!operation) return;
  throw new InputError(
    `Ralph cannot commit or undo in the middle of a ${operation}. Finish that, or type: git ${operation} --abort`,
  );
}

export async function requireIdentity(repo: Repo, why: string): Promise<void> {
  if (await gitMaybe(repo, ["var", "GIT_COMMITTER_IDENT"])) return;
  throw new InputError(
    `${why}, and git does not know who you are. Type: git config user.name "…" && git config user.email "…"`,
  );
}
