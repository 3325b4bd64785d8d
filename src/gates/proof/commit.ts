// What was checked is what is delivered: the checks must pass on the commit itself, without what stays out of it.

import { mkdirSync } from "node:fs";
import { join, posix } from "node:path";
import { remove } from "../../common/files.ts";
import { digest } from "../../common/text.ts";
import { gitMaybe } from "../../git/git.ts";
import { fileAt } from "../../git/history.ts";
import { absolutePath, statOf, toText, withoutSlash } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import { checkOut } from "../../git/restore.ts";
import { pointerIn, repoAt } from "../../git/submodules.ts";
import { pathsIn } from "../../git/trees.ts";
import type { Doubt } from "../../state/proof.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Overlay, Replacement } from "../../workspace/copies/project-copy.ts";
import type { OutsideChange } from "../../workspace/ownership/outside-git.ts";
import { checkoutsOf, originsOf } from "../../workspace/places.ts";
import type { Runs, Trial } from "./runs.ts";
import { showCheck } from "./runs.ts";

const PLACES: Record<OutsideChange["kind"], string> = {
  withheld: "this file is kept out of the commit, as the user's or as a likely secret",
  ignored: "git ignores this file, so it is not in the commit",
  build: "git ignores this folder, so it is not in the commit",
  submodule: "the change is inside a submodule, so it is not in the commit",
  repository: "this folder has a git repository of its own, so it is not in the commit",
  hidden: "git has been told not to see changes to this file, so they are not in the commit",
  untracked: "this file has been taken out of git, so it is not in the commit",
  huge: "",
};

/** Puts each of those paths as somebody who checks the commit out would have it. */
export async function commitOverlay(
  checkout: Checkout,
  repo: Repo,
  changes: OutsideChange[],
  base: string,
): Promise<Overlay> {
  const overlay: Overlay = new Map();
  for (const change of changes)
    overlay.set(toText(withoutSlash(change.path)), await replacementFor(checkout, repo, change, base));
  return overlay;
}

async function replacementFor(
  checkout: Checkout,
  repo: Repo,
  { path, kind }: OutsideChange,
  base: string,
): Promise<Replacement> {
  if (kind === "untracked" || kind === "repository") return undefined;
  if (kind === "hidden") return { text: (await fileAt(repo, base, path))?.toString() ?? "" };
  if (kind !== "submodule") {
    // In a worktree it may be a copy of the user's, which the agent has changed.
    const origin = originsOf(checkout)
      .slice(1)
      .find((each) => statOf(each, path));
    return origin && { copyOf: absolutePath(origin, path) };
  }
  const [inner] = originsOf(checkout).flatMap((origin) => repoAt(origin, path) ?? []);
  const pointer = await pointerIn(repo, base, path);
  const folder = join(checkoutsOf(checkout.loop), `submodule-${checkout.slot}-${digest(toText(path))}`);
  const index = `${folder}.index`;
  remove(folder);
  mkdirSync(folder, { recursive: true });
  if (inner && pointer && (await gitMaybe(inner, ["read-tree", pointer], { index })) !== undefined)
    await checkOut(inner, index, folder, await pathsIn(inner, pointer));
  return { copyOf: folder };
}

export async function tryCommit(
  changes: OutsideChange[],
  checks: string[],
  runs: Runs,
): Promise<{ doubts: Doubt[]; failure?: Trial }> {
  const doubts = (blamed: OutsideChange[], finding: string) =>
    blamed.map(({ path, kind }) => ({
      kind: "uncommitted",
      file: toText(path),
      text: `${PLACES[kind]}, and ${finding}`,
    }));
  let isTried = true;
  for (const check of changes.length ? checks : []) {
    const result = await runs.run("commit", check);
    if (!result) isTried = false;
    if (!result || result.ok) continue;
    const named = changes.filter(({ path }) => result.detail?.includes(posix.basename(toText(path))));
    return { doubts: doubts(named.length ? named : changes, `${showCheck(check)} fails without it`), failure: result };
  }
  // An agent leaves ignored files behind all the time, so those are no doubt unless a run shows it.
  const unusual = changes.filter(({ kind }) => kind !== "ignored" && kind !== "build");
  return { doubts: isTried ? [] : doubts(unusual, "the checks could not be run without it") };
}
