import { timestamp } from "../common/units.ts";
import { git } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import { planRestoration, type Restoration, type RestoreRequest, restore } from "../git/restore.ts";
import type { Loop } from "../store/loop.ts";
import { holdTree } from "./checkpoints.ts";
import { formsAt } from "./forms.ts";
import { ownershipOf } from "./ownership.ts";

/** What it would take to give the files of a lane's tree the content of another. */
export function planRestoring(
  loop: Loop,
  repo: Repo,
  tree: string,
  more: Partial<Pick<RestoreRequest, "leftOut" | "only">> & { formsOf?: string } = {},
): Promise<Restoration> {
  const { leftOut = [], only = () => true, formsOf = tree } = more;
  const place = {
    withhold: ownershipOf(loop).isWithheld,
    forms: formsAt(loop, formsOf),
    scratch: loop.path("scratch"),
  };
  return planRestoration(repo, { tree, leftOut, only, ...place });
}

/** Gives the files a tree's content, and keeps the present one with the checkpoints. `leftOut` is never deleted. */
export async function restoreFiles(
  loop: Loop,
  repo: Repo,
  tree: string,
  leftOut: GitPath[] = [],
): Promise<Restoration> {
  const restoration = await planRestoring(loop, repo, tree, { leftOut });
  await holdTree(loop, repo, restoration.present);
  await restore(repo, restoration);
  return restoration;
}

/** Keeps a tree or a commit under a name that is never pruned, and returns the name. */
export async function saveForUser(repo: Repo, object: string): Promise<string> {
  const ref = `refs/ralph/saved/${timestamp()}-${object.slice(0, 7)}`;
  await git(repo, ["update-ref", ref, object]);
  return ref;
}
