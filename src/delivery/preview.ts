import type { Place } from "../gates/gate.ts";
import { branchExists, currentBranch } from "../git/history.ts";
import { dirtyPaths } from "../git/status.ts";
import type { Flags, Settings } from "../options/table.ts";
import type { WorktreePlan } from "./branch.ts";
import { planWorktree } from "./branch.ts";
import { requirePublishable } from "./finish.ts";

const LEFT_OUT = "The worktree begins from the last commit, so your uncommitted work is left out of it.";

interface Start extends Place {
  settings: Settings;
  flags: Flags;
}

/** Where a new run's work would go. `own` is the branch of work that commits by itself. It changes nothing. */
export async function previewDelivery(
  { dir, repo, settings, flags }: Start,
  about: string,
  own?: { name?: string },
): Promise<{ worktree?: WorktreePlan; notices: string[] }> {
  const worktree = settings.worktree ? await planWorktree(repo, settings.branch ?? own?.name ?? "", about) : undefined;
  const notices = worktree && (await dirtyPaths(worktree.repo)).length ? [LEFT_OUT] : [];
  if (!settings.pr) return { worktree, notices };
  const current = own && repo && ((await currentBranch(repo)) ?? "a new branch");
  const branch = worktree?.branch ?? own?.name ?? current;
  const isContinued = repo && branch && !flags.restart && (await branchExists(repo, branch));
  const base = worktree?.base ?? (isContinued ? branch : "HEAD");
  return { worktree, notices: [...notices, ...(await requirePublishable(dir, repo, branch, base))] };
}
