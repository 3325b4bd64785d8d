import type { Place } from "../gates/gate.ts";
import { gitPaths } from "../git/git.ts";
import { branchExists, currentBranch } from "../git/history.ts";
import { showPaths } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { dirtyPaths } from "../git/status.ts";
import type { Flags, Settings } from "../options/table.ts";
import type { WorktreePlan } from "./branch.ts";
import { planWorktree } from "./branch.ts";
import { fetchIfPushed, requirePublishable } from "./finish.ts";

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
  const named = settings.branch ?? own?.name ?? "";
  if (settings.pr && named && repo && !(await branchExists(repo, named))) await fetchIfPushed(dir, repo, named);
  const worktree = settings.worktree ? await planWorktree(repo, named, about) : undefined;
  const notices = [
    ...(worktree && (await dirtyPaths(worktree.repo)).length ? [LEFT_OUT] : []),
    ...(repo && (worktree || (settings.parallel ?? 1) > 1) ? await pointingHome(repo) : []),
  ];
  if (!settings.pr) return { worktree, notices };
  const current = own && repo && ((await currentBranch(repo)) ?? "a new branch");
  const branch = worktree?.branch ?? own?.name ?? current;
  const isContinued = repo && branch && !flags.restart && (await branchExists(repo, branch));
  const base = worktree?.base ?? (isContinued ? branch : "HEAD");
  return { worktree, notices: [...notices, ...(await requirePublishable(dir, repo, branch, base))] };
}

/** A tracked file cannot be rewritten for a worktree, since that would be part of the work. */
async function pointingHome(repo: Repo): Promise<string[]> {
  const search = ["grep", "-z", "-l", "-I", "-F", "-e", `${repo.top}/`, "--", ":!*.md", ":!*.txt", ":!*.log"];
  const paths = await gitPaths(repo, search, { accept: [1] });
  return paths.length
    ? [`Warning: in a worktree, these tracked files still lead to your own checkout: ${showPaths(paths, 5)}`]
    : [];
}
