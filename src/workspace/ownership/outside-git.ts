import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import { changedPaths } from "../../git/diff.ts";
import { unlessRefused } from "../../git/git.ts";
import { headOf } from "../../git/history.ts";
import { listIndex } from "../../git/index-file.ts";
import type { GitPath } from "../../git/paths.ts";
import { filesUnder, foldersAbove, isFolder, statOf, toText, withinAny } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeState } from "../../git/snapshot.ts";
import { listUncommitted } from "../../git/status.ts";
import { hasOwnCommits, pointerIn, repoAt, submodulesOf, uncommittedInSubmodule } from "../../git/submodules.ts";
import { pathsIn } from "../../git/trees.ts";
import { belongsToTool, isBuildOutput, isRebuildable } from "../../project/file-kinds.ts";
import { branchOf } from "../../state/run.ts";
import type { Checkout } from "../../store/checkout.ts";
import { reportWithheld } from "./observe.ts";
import { ownershipOf } from "./rule.ts";

/** Something that the agent has changed, and that a checkpoint or a commit does not hold. */
export interface OutsideChange {
  path: GitPath;
  /** A "hidden" file is tracked, but git has been told not to see its changes. An "untracked" one was tracked, and is now ignored. A "huge" one is only too large for a checkpoint. */
  kind: "withheld" | "ignored" | "build" | "submodule" | "hidden" | "huge" | "untracked";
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
  const isInTurn = (time = 0) =>
    turns.some(({ from, to = Number.POSITIVE_INFINITY }) => time >= from && time <= to + 1);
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
    const isEdited = [...changed, ...untracked].some((path) => !belongsToTool(repo, path) && isTouched(path));
    const gitDir = repoAt(repo, folder)?.gitDir;
    const hasMoved = gitDir && isInTurn(orUndefined(() => statSync(join(gitDir, "logs", "HEAD")).mtimeMs));
    if (isEdited || (hasMoved && (await hasMovedAlone(repo, folder, base)))) add("submodule", [folder]);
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

/** A commit would point to one that nobody else can fetch. */
async function hasMovedAlone(repo: Repo, folder: GitPath, base: string): Promise<boolean> {
  const inner = repoAt(repo, folder);
  const head = inner && (await unlessRefused(headOf(inner)));
  return !!head && head !== (await pointerIn(repo, base, folder)) && (await hasOwnCommits(repo, folder, base));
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
  reportWithheld(
    checkout,
    changes.filter(({ kind }) => kind !== "build").map(({ path }) => path),
  );
  return changes;
}
