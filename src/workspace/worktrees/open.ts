// A run's own worktree and a story's have one life: opened here, whenever work starts or resumes, and ended in remove.ts.

import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../common/errors.ts";
import { remove } from "../../common/files.ts";
import { addWorktree, reattach } from "../../git/worktrees.ts";
import type { Checkout } from "../../store/checkout.ts";
import { repoOf } from "../repo.ts";
import { finishTakeback } from "../takeback.ts";
import { prepareWorktree } from "./prepare.ts";
import { removeWorktree } from "./remove.ts";

/** A worktree holds no work before an agent has been there, and a crash may have left it half made. */
export function holdsWork({ name, worktree, run, lane }: Checkout): boolean {
  return (name ? lane.iteration : run.iteration) > 0 && !!worktree && existsSync(worktree);
}

/** Finds a worktree again, or makes it at a commit. `onFound` comes before it is given files or set up. */
export async function openWorktree(
  checkout: Checkout,
  commit: string,
  onFound: (hasWork: boolean) => Promise<void>,
): Promise<void> {
  const { loop, worktree = "" } = checkout;
  const origin = checkout.name ? repoOf(loop.main) : loop.homeRepo;
  if (!origin) throw new InputError(`There is no repository at ${loop.home} any more. Start a new run.`);
  const hasWork = holdsWork(checkout);
  await loop.inTurn(async () => {
    if (hasWork) return reattach(origin, worktree, commit);
    await removeWorktree(checkout);
    await addWorktree(origin, worktree, commit);
  });
  checkout.forgetRepo();
  mkdirSync(checkout.dir, { recursive: true });
  // A crash leaves its lock behind, and nothing else works here.
  remove(join(repoOf(checkout).gitDir, "index.lock"));
  await finishTakeback(checkout);
  await onFound(hasWork);
  await prepareWorktree(checkout, origin, hasWork);
}
