import { firstFew } from "../../common/text.ts";
import { unlessRefused } from "../../git/git.ts";
import { branchExists } from "../../git/history.ts";
import type { GitPath } from "../../git/paths.ts";
import { filesUnder, isFolder, toText, withoutSlash } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { snapshotTree } from "../../git/snapshot.ts";
import { dirtyPaths } from "../../git/status.ts";
import { hasOwnCommits, submodulesOf, uncommittedInSubmodule } from "../../git/submodules.ts";
import { differences } from "../../git/trees.ts";
import { isRebuildable } from "../../project/file-kinds.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { ownershipOf } from "../ownership/rule.ts";
import { takeBack } from "../takeback.ts";
import { deleteWorktreeFolders, keptFolder } from "./delete.ts";
import { asGivenTest, givenTo } from "./given.ts";

const MOST_NAMED = 10;

/** Removes one of our worktrees. Any file that would be lost with it is kept in the run's folder, and named. */
export async function removeWorktree(checkout: Checkout): Promise<void> {
  const { repo, worktree } = checkout;
  // One that was never ready holds no work: a crash left it half made.
  if (!repo || repo.top !== worktree || !givenTo(checkout)) return deleteWorktreeFolders(checkout);
  await removeWorktreeKeeping(checkout, await unsavedFiles(checkout, repo));
}

/** Journals the deletion first, so that a crash in the middle of it is finished later. */
export async function removeWorktreeKeeping(checkout: Checkout, keep: GitPath[] = []): Promise<void> {
  const { loop, name } = checkout;
  const kept = firstFew(keep.map(toText), MOST_NAMED);
  const result = { type: "worktree-removed", name, kept, folder: keptFolder(checkout) } as const;
  await takeBack(loop.main, { worktree: { name, keep }, result });
}

/**
 * A worktree's files that are in no commit, and are not a dependency, a cache, build output, a check's output or our own
 * unchanged copy. `branches` may hold its work, besides its own HEAD.
 */
export async function unsavedFiles(checkout: Checkout, repo: Repo, branches: string[] = []): Promise<GitPath[]> {
  const ownership = ownershipOf(checkout);
  const state = await snapshotTree(repo, checkout.path("index"), ownership.isWithheld);
  // A story's worktree has only borrowed the plan and its notes.
  const isSpare = (path: GitPath) =>
    ownership.of(path) === "output" || (!!checkout.name && ownership.of(path) === "notes");
  const beyond = async (commit: string) => {
    const changes = (await unlessRefused(differences(repo, commit, state.tree))) ?? [];
    const unseen = new Set(state.leftOut.unstorable.map(withoutSlash));
    return [...changes]
      .map(([path]) => path)
      .filter((path) => ownership.isDelivered(path) && !isSpare(path) && !unseen.has(path));
  };
  let work = await beyond("HEAD");
  for (const branch of branches) {
    if (work.length && (await branchExists(repo, branch)))
      work = (await beyond(`refs/heads/${branch}`)).length ? work : [];
  }

  const isAsGiven = asGivenTest(checkout, repo);
  const isDisposable = (path: GitPath) => isRebuildable(repo, path) || isSpare(path) || isAsGiven(path);
  const outsideGit = (path: GitPath) => {
    const files = filesUnder(repo, path, (folder) => isRebuildable(repo, folder));
    const unsaved = files.filter((file) => !isDisposable(file));
    return unsaved.length > MOST_NAMED && unsaved.length === files.length ? [path] : unsaved;
  };
  const skipped = await unsavedAmongSkipped(checkout.loop, repo, state.leftOut.unstorable);
  const outside = [...state.leftOut.withheld, ...state.leftOut.ignored, ...skipped.ignored].flatMap(outsideGit);
  return [...new Set([...work, ...skipped.work.filter((path) => !isSpare(path)), ...outside])];
}

/** Submodules, nested repositories and huge files, which a snapshot does not look into. */
async function unsavedAmongSkipped(
  loop: Loop,
  repo: Repo,
  skipped: GitPath[],
): Promise<{ work: GitPath[]; ignored: GitPath[] }> {
  const found = { work: [] as GitPath[], ignored: [] as GitPath[] };
  const submodules = submodulesOf(repo);
  const dirty = new Set(skipped.length > submodules.length ? await dirtyPaths(repo) : []);
  for (const path of skipped) {
    if (!submodules.includes(path)) {
      if (isFolder(path) || dirty.has(path)) found.work.push(path);
    } else if (await hasOwnCommits(repo, path, loop.run.worktree?.base ?? "HEAD")) found.work.push(path);
    else {
      const { changed, untracked, ignored } = await uncommittedInSubmodule(repo, path);
      found.work.push(...changed, ...untracked);
      found.ignored.push(...ignored);
    }
  }
  return found;
}
