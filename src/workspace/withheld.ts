// The one rule for what stays out of our commits, checkpoints and reviews. Paths here are raw.

import { isInside, readJson, writeAtomic } from "../common/files.ts";
import { isLitter } from "../common/platform.ts";
import { gitPaths, unlessRefused } from "../git/git.ts";
import type { GitPath } from "../git/paths.ts";
import { asFolder, foldersAbove, gitPathOf, toText, withinAny } from "../git/paths.ts";
import type { Repo } from "../git/repo.ts";
import type { Withhold } from "../git/snapshot.ts";
import { pathsIn } from "../git/trees.ts";
import { WITHHELD_NAMED } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";

const SECRET = /(^|\/)(\.env(\.[^/]*)?|[^/]*\.pem|id_[^/.]*(\.(pub|key))?)$/;
const HARMLESS = /(^|\/)((__)?fixtures?(__)?|test[_-]?data)\/|(^|\/)\.env\.[^/]*(example|sample|template)/;

interface Lists {
  /** What was ignored when the run began, or has been since. Folders end in a slash. */
  ignored: GitPath[];
  /** Untracked files that the user made while the run was stopped. */
  theirs: GitPath[];
  /** Files that would be withheld, but that the user has committed. */
  tracked: GitPath[];
  /** What the gates write. */
  generated?: GitPath[];
}

function listsOf(loop: Loop): Lists | undefined {
  return readJson<Lists>(loop.path("withheld.json"));
}

export function withheldIn(loop: Loop): Withhold {
  const { ignored = [], theirs = [], tracked = [], generated = [] } = listsOf(loop) ?? {};
  const isListed = withinAny([...ignored, ...theirs, ...generated]);
  const isTracked = new Set(tracked);
  return (path) => !isTracked.has(path) && (isListed(path) || looksSecret(path) || isLitter(toText(path)));
}

/** Of some withheld files, those that somebody made on purpose. */
export function withoutNoise(loop: Loop, paths: GitPath[]): GitPath[] {
  const generated = new Set(paths.length ? listsOf(loop)?.generated : []);
  return paths.filter((path) => !isLitter(toText(path)) && !generated.has(path));
}

/** Keeps files that a gate has written out of the checkpoints, unless the run began with them in git. */
export async function withholdGenerated(loop: Loop, files: string[]): Promise<void> {
  const { repo, run } = loop;
  if (!repo || !files.length) return;
  const isWithheld = withheldIn(loop);
  const paths = files.filter((path) => isInside(repo.top, path)).map((path) => gitPathOf(repo, path));
  const fresh = paths.filter((path) => !isWithheld(path));
  if (!fresh.length) return;
  const kept = new Set(await unlessRefused(pathsIn(repo, run.first?.tree ?? "HEAD")));
  const lists = listsOf(loop) ?? { ignored: [], theirs: [], tracked: [] };
  save(loop, { ...lists, generated: [...(lists.generated ?? []), ...fresh.filter((path) => !kept.has(path))] });
}

export function looksSecret(path: GitPath): boolean {
  return SECRET.test(toText(path)) && !HARMLESS.test(toText(path));
}

export function withholdToo(loop: Loop, more: Partial<Pick<Lists, "ignored" | "theirs">>): void {
  const { ignored = [], theirs = [], tracked = [], generated } = listsOf(loop) ?? {};
  const lists: Lists = {
    generated,
    ignored: [...new Set([...ignored, ...(more.ignored ?? [])])],
    theirs: [...new Set([...theirs, ...(more.theirs ?? [])])],
    tracked,
  };
  if (lists.ignored.length + lists.theirs.length > ignored.length + theirs.length) save(loop, lists);
}

export function stopWithholding(loop: Loop, paths: GitPath[]): void {
  const lists = listsOf(loop);
  if (lists && paths.length) save(loop, { ...lists, ignored: lists.ignored.filter((path) => !paths.includes(path)) });
}

/**
 * At the start and on resume: what is ignored now stays out for good. What `commit` holds is the user's choice, and stays
 * in; without one, that is as it was at the start.
 */
export async function takeStock(loop: Loop, repo: Repo, commit?: string): Promise<void> {
  const earlier = listsOf(loop);

  const [ignoredNow, committed = []] = await Promise.all([
    gitPaths(repo, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
    unlessRefused(pathsIn(repo, commit ?? "HEAD")),
  ]);
  const { ignored = [], theirs = [] } = earlier ?? {};
  // Git also lists a folder that merely holds nothing else, and what the agent puts there is not ignored.
  const holders = new Set(ignoredNow.flatMap((path) => foldersAbove(path).map(asFolder)));
  const all = [...new Set([...ignored, ...ignoredNow.filter((path) => !holders.has(path))])];
  const isListed = withinAny([...all, ...theirs]);
  const tracked = committed.filter((path) => isListed(path) || looksSecret(path) || isLitter(toText(path)));
  save(loop, { ...earlier, ignored: all, theirs, tracked: (!commit && earlier?.tracked) || tracked });
}

/** Tells the user, once for each, of files that git would take and we do not. */
export function reportWithheld(loop: Loop, withheld: GitPath[]): void {
  const paths = withoutNoise(loop, withheld);
  if (!paths.length) return;
  const folders = new Set(listsOf(loop)?.ignored);
  const outermost = (path: GitPath) =>
    foldersAbove(path)
      .map(asFolder)
      .findLast((folder) => folders.has(folder)) ?? path;
  const known = loop.run.withheld ?? [];
  const fresh = [...new Set(paths.map(outermost))].map(toText).filter((path) => !known.includes(path));
  if (fresh.length && known.length < WITHHELD_NAMED)
    loop.record({ type: "withheld", paths: fresh.slice(0, WITHHELD_NAMED) });
}

function save(loop: Loop, lists: Lists): void {
  writeAtomic(loop.path("withheld.json"), JSON.stringify(lists));
}
