import { KB, MB } from "../../common/limits.ts";
import { changeBetween } from "../../gates/judge/change.ts";
import { sortChange } from "../../gates/judge/sort.ts";
import type { Diff, FileDiff } from "../../git/file-diffs.ts";
import { fileDiffs, treesOf } from "../../git/file-diffs.ts";
import { toGitPath } from "../../git/paths.ts";
import type { Loop } from "../../store/loop.ts";
import { noteTest } from "../../store/plan-files.ts";
import { wholeRun } from "../../workspace/checkpoints/find.ts";
import { iterationsWithoutCheckpoint } from "../../workspace/checkpoints/present.ts";
import { ownershipOf } from "../../workspace/ownership/rule.ts";
import type { StoryRow } from "./stories.ts";
import type { Entry } from "./timeline.ts";

const PRUNED = "The run's checkpoints have been pruned, as happens after 14 days, so its diffs are gone.";
const GROUPS = { code: "Code", judge: "The judge: tests and configuration", planFiles: "The plan and its notes" };
const LARGEST_DIFF = 400 * KB;

/** What a whole run has changed, from its start to its end. */
export interface FinalChange {
  groups: { title: string; files: FileDiff[]; isWork: boolean }[];
  more: number;
  /** Why there are no diffs, if there are none to be had. */
  lacking?: string;
  /** What they leave out. */
  caveat?: string;
}

type Range = [from: string, to: string];

export async function finalChange(loop: Loop): Promise<FinalChange> {
  const none = (lacking: string) => ({ groups: [], more: 0, lacking });
  if (!loop.homeRepo) return none("There are no diffs, since the project has no git.");
  const whole = await wholeRun(loop).catch(() => undefined);
  if (!whole) return none(loop.run.first ? PRUNED : "There are no diffs, since the run took no checkpoints.");

  const { repo, from, tree, caveat } = whole;
  const { verify = [], judge_files = [] } = loop.settings;
  const [{ files, more } = { files: [], more: 0 }] = await diffsOf(loop, [[from, tree]], MB);

  const sorted = sortChange(
    await changeBetween(repo, loop.main.repo ? loop.main.dir : loop.home, from, tree),
    verify,
    judge_files,
  );
  const judge = new Set(sorted.files.filter(({ role }) => role !== "code").map(({ path }) => path));
  const groupOf = (path: string) => {
    if (isNote(loop, path)) return GROUPS.planFiles;
    return judge.has(path) ? GROUPS.judge : GROUPS.code;
  };
  const groups = Object.values(GROUPS).map((title) => ({
    title,
    isWork: title !== GROUPS.planFiles,
    files: files.filter(({ path }) => groupOf(path) === title),
  }));
  return { groups: groups.filter((group) => group.files.length), more, caveat };
}

/** Gives each story and iteration its diff. */
export async function addDiffs(loop: Loop, stories: StoryRow[], timeline: Entry[]): Promise<void> {
  for (const { iteration, from, tree } of await iterationsWithoutCheckpoint(loop)) {
    const entry = timeline.findLast((each) => each.iteration === iteration);
    const story = stories.find(({ id }) => id === entry?.story);
    if (entry) entry.trees = [from, tree];
    if (story?.range) story.range = [story.range[0], tree];
  }
  const ofStories = await diffsOf(
    loop,
    stories.map(({ range }) => range),
    2 * MB,
  );
  for (const [at, story] of stories.entries()) story.diff = without(ofStories[at], (path) => isNote(loop, path));
  const ofEntries = await diffsOf(
    loop,
    timeline.map(({ trees }) => trees),
    3 * MB,
  );
  for (const [at, entry] of timeline.entries()) entry.diff = ofEntries[at];
}

/** The diffs share `size`, so the more there are, the shorter each. A range that git no longer has gets none. */
async function diffsOf(loop: Loop, ranges: (Range | undefined)[], size: number): Promise<(Diff | undefined)[]> {
  const { homeRepo: repo } = loop;
  const names = [...new Set(ranges.flatMap((range) => range ?? []))];
  if (!repo || !names.length) return [];
  const trees = await treesOf(repo, names);
  const pairs = ranges.map((range): Range | undefined => {
    const [from, to] = range?.map((name) => trees.get(name)) ?? [];
    return from && to ? [from, to] : undefined;
  });
  const known = pairs.filter((pair) => pair !== undefined);
  const diffs = await fileDiffs(repo, known, Math.min(LARGEST_DIFF, size / known.length));
  const isWithheld = ownershipOf(loop.main).isWithheld;
  return pairs.map((pair) => without(pair && diffs.get(pair.join(" ")), (path) => isWithheld(toGitPath(path))));
}

function without(diff: Diff | undefined, isUnwanted: (path: string) => boolean): Diff | undefined {
  return diff && { ...diff, files: diff.files.filter(({ path }) => !isUnwanted(path)) };
}

function isNote(loop: Loop, path: string): boolean {
  return noteTest(loop)(toGitPath(path));
}
