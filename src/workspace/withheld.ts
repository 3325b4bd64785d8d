// The one rule for what stays out of our commits, checkpoints and reviews. Paths here are raw.
import { isInside, parentsOf, pathFrom, readJson, withinAny, writeAtomic } from "../common/files.ts";
import { isLitter } from "../common/platform.ts";
import { gitList, gitMaybe } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { rawFrom, readable, type Withhold } from "../git/snapshot.ts";
import { WITHHELD_NAMED } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";

const SECRET = /(^|\/)(\.env(\.[^/]*)?|[^/]*\.pem|id_[^/.]*(\.(pub|key))?)$/;
const HARMLESS = /(^|\/)((__)?fixtures?(__)?|test[_-]?data)\/|(^|\/)\.env\.[^/]*(example|sample|template)/;

interface Lists {
  /** What was ignored when the run began, or has been since. Folders end in a slash. */
  ignored: string[];
  /** Untracked files that the user made while the run was stopped. */
  theirs: string[];
  /** Files that would be withheld, but that the user has committed. */
  tracked: string[];
  /** What the gates write. */
  generated?: string[];
}

function listsOf(loop: Loop): Lists | undefined {
  return readJson<Lists>(loop.path("withheld.json"));
}

export function withheldIn(loop: Loop): Withhold {
  const { ignored = [], theirs = [], tracked = [], generated = [] } = listsOf(loop) ?? {};
  const isListed = withinAny([...ignored, ...theirs, ...generated]);
  const isTracked = new Set(tracked);
  return (path) => !isTracked.has(path) && (isListed(path) || looksSecret(path) || isLitter(path));
}

/** Of some withheld files, those that somebody made on purpose. */
export function withoutNoise(loop: Loop, paths: string[]): string[] {
  const generated = new Set(paths.length ? listsOf(loop)?.generated : []);
  return paths.filter((path) => !isLitter(path) && !generated.has(path));
}

/** Keeps files that a gate has written out of the checkpoints, unless the run began with them in git. */
export async function withholdGenerated(loop: Loop, files: string[]): Promise<void> {
  const { repo, run } = loop;
  if (!repo || !files.length) return;
  const isWithheld = withheldIn(loop);
  const paths = files.filter((path) => isInside(repo.top, path)).map((path) => rawFrom(pathFrom(repo.top, path)));
  const fresh = paths.filter((path) => !isWithheld(path));
  if (!fresh.length) return;
  const args = ["ls-tree", "-r", "-z", "--name-only", run.first?.tree ?? "HEAD"];
  const kept = new Set((await gitMaybe(repo, args, { encoding: "latin1" }))?.split("\0"));
  const lists = listsOf(loop) ?? { ignored: [], theirs: [], tracked: [] };
  save(loop, { ...lists, generated: [...(lists.generated ?? []), ...fresh.filter((path) => !kept.has(path))] });
}

export function looksSecret(path: string): boolean {
  return SECRET.test(path) && !HARMLESS.test(path);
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

export function stopWithholding(loop: Loop, paths: string[]): void {
  const lists = listsOf(loop);
  if (lists && paths.length) save(loop, { ...lists, ignored: lists.ignored.filter((path) => !paths.includes(path)) });
}

/**
 * At the start and on resume: what is ignored now stays out for good. What `commit` holds is the user's choice, and stays
 * in; without one, that is as it was at the start.
 */
export async function takeStock(loop: Loop, repo: Repo, commit?: string): Promise<void> {
  const earlier = listsOf(loop);
  const options = { encoding: "latin1" } as const;
  const [ignoredNow, committed = ""] = await Promise.all([
    gitList(repo, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], options),
    gitMaybe(repo, ["ls-tree", "-r", "-z", "--name-only", commit ?? "HEAD"], options),
  ]);
  const { ignored = [], theirs = [] } = earlier ?? {};
  // Git also lists a folder that merely holds nothing else, and what the agent puts there is not ignored.
  const holders = new Set(
    ignoredNow.flatMap((path) => parentsOf(path.replace(/\/$/, "")).map((folder) => `${folder}/`)),
  );
  const all = [...new Set([...ignored, ...ignoredNow.filter((path) => !holders.has(path))])];
  const isListed = withinAny([...all, ...theirs]);
  const tracked = committed.split("\0").filter((path) => isListed(path) || looksSecret(path) || isLitter(path));
  save(loop, { ...earlier, ignored: all, theirs, tracked: (!commit && earlier?.tracked) || tracked });
}

/** Tells the user, once for each, of files that git would take and we do not. */
export function reportWithheld(loop: Loop, withheld: string[]): void {
  const paths = withoutNoise(loop, withheld);
  if (!paths.length) return;
  const folders = new Set(listsOf(loop)?.ignored);
  const outermost = (path: string) =>
    parentsOf(path)
      .map((folder) => `${folder}/`)
      .findLast((folder) => folders.has(folder)) ?? path;
  const known = loop.run.withheld ?? [];
  const fresh = [...new Set(paths.map(outermost))].map(readable).filter((path) => !known.includes(path));
  if (fresh.length && known.length < WITHHELD_NAMED)
    loop.record({ type: "withheld", paths: fresh.slice(0, WITHHELD_NAMED) });
}

function save(loop: Loop, lists: Lists): void {
  writeAtomic(loop.path("withheld.json"), JSON.stringify(lists));
}
