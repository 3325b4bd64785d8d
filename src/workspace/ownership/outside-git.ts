import { posix } from "node:path";
import { changedPaths } from "../../git/diff.ts";
import { unlessRefused } from "../../git/git.ts";
import { listIndex } from "../../git/index-file.ts";
import type { GitPath } from "../../git/paths.ts";
import {
  absolutePath,
  filesUnder,
  foldersAbove,
  isFolder,
  pathWithin,
  statOf,
  toText,
  withinAny,
} from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeState } from "../../git/snapshot.ts";
import { listUncommitted } from "../../git/status.ts";
import { isOnOwnCommit, movedAt, submodulesOf, uncommittedInSubmodule } from "../../git/submodules.ts";
import { pathsIn } from "../../git/trees.ts";
import { belongsToTool, isBuildOutput, isRebuildable } from "../../project/file-kinds.ts";
import { isDuring } from "../../state/lane.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { foundByStory } from "../commits/nested.ts";
import { reportWithheld } from "./observe.ts";
import { pointersThatStay } from "./pointers.ts";
import { ownershipOf } from "./rule.ts";

/** Something that the agent has changed, and that a checkpoint or a commit does not hold. */
export interface OutsideChange {
  path: GitPath;
  /** A "hidden" file is tracked, but git has been told not to see its changes. An "untracked" one was tracked, and is now ignored. A "huge" one is only too large for a checkpoint. */
  kind: "withheld" | "ignored" | "build" | "submodule" | "repository" | "hidden" | "huge" | "untracked";
}

/** `base` is a tree from before the agent's `turns`. A file is the agent's if it was made or last changed in one. */
export async function changesOutsideGit(
  checkout: Checkout,
  repo: Repo,
  state: TreeState,
  base: string,
  turns = checkout.lane.turns ?? [],
): Promise<OutsideChange[]> {
  const ownership = ownershipOf(checkout);
  const isInTurn = (time?: number) => isDuring(turns, time);
  const isNew = (path: GitPath) => isInTurn(statOf(repo, path)?.birthtimeMs);
  const isAgents = (path: GitPath) =>
    !["notes", "output"].includes(ownership.of(path)) && (isNew(path) || isInTurn(statOf(repo, path)?.ctimeMs));
  const found: OutsideChange[] = [];
  const add = (kind: OutsideChange["kind"], paths: GitPath[]) => {
    for (const path of paths) found.push({ path, kind });
  };

  add(
    "withheld",
    state.leftOut.withheld.filter((path) => !belongsToTool(repo, path) && isAgents(path)),
  );
  for (const entry of state.leftOut.ignored.filter((path) => !belongsToTool(repo, path))) {
    // What an existing build folder holds is the build's business. A new one may be where the agent put its source.
    if (isBuildOutput(toText(entry))) add("build", isNew(entry) ? [entry] : []);
    else {
      const files = filesUnder(
        repo,
        entry,
        (folder) => isRebuildable(repo, folder) || toText(folder).endsWith("/.git/"),
      );
      add(
        "ignored",
        files.filter((path) => !isRebuildable(repo, path) && isAgents(path)),
      );
    }
  }
  const submodules = submodulesOf(repo);
  for (const folder of submodules) {
    const { changed, untracked } = await uncommittedInSubmodule(repo, folder);
    // A file that is gone has left its time on its folder.
    const isTouched = (path: GitPath) =>
      isAgents([path, ...foldersAbove(path)].find((each) => statOf(repo, each)) ?? path);
    // Where a submodule is kept, such as in vendor/, says nothing of its files.
    const isTools = (path: GitPath) => belongsToTool({ top: absolutePath(repo, folder) }, pathWithin(folder, path));
    const isEdited = [...changed, ...untracked.filter((path) => !isTools(path))].some(isTouched);
    const hasMoved = isInTurn(movedAt(repo, folder));
    if (isEdited || (hasMoved && (await isOnOwnCommit(repo, folder, base)))) add("submodule", [folder]);
  }
  add(
    "huge",
    state.leftOut.unstorable.filter((path) => !isFolder(path) && isAgents(path)),
  );
  const { hidden } = await listIndex(repo);
  const changed = new Set(
    state.changedFrom === base ? state.changed : await unlessRefused(changedPaths(repo, base, state.tree)),
  );
  add(
    "hidden",
    hidden.filter((path) => changed.has(path)),
  );
  if ([...changed].some((path) => posix.basename(toText(path)) === ".gitignore")) {
    const isIgnored = withinAny((await listUncommitted(repo)).ignored);
    add(
      "untracked",
      (await pathsIn(repo, base)).filter((path) => isIgnored(path) && statOf(repo, path)),
    );
  }
  return found;
}

/** For a run that commits: what the agent has changed, and no commit will hold. */
export async function changesOutsideCommit(
  checkout: Checkout,
  repo: Repo,
  state: TreeState,
  base: string,
): Promise<OutsideChange[]> {
  if (!branchOf(checkout.run)) return [];
  const changes = (await changesOutsideGit(checkout, repo, state, base)).filter(({ kind }) => kind !== "huge");
  for (const path of foundByStory(checkout)) {
    if (state.leftOut.unstorable.includes(path)) changes.push({ path, kind: "repository" });
  }
  for (const path of (await pointersThatStay(checkout, repo)).keys()) {
    if (!changes.some((change) => change.path === path)) changes.push({ path, kind: "submodule" });
  }
  reportWithheld(
    checkout,
    changes.filter(({ kind }) => kind !== "build").map(({ path }) => path),
  );
  return changes;
}
