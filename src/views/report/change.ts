import { pathFrom } from "../../common/files.ts";
import { KB, MB } from "../../common/limits.ts";
import { changeBetween } from "../../gates/judge/change.ts";
import { sortChange } from "../../gates/judge/sort.ts";
import { generatedFiles } from "../../gates/load.ts";
import type { Diff, FileDiff } from "../../git/file-diffs.ts";
import { fileDiffs, treesOf } from "../../git/file-diffs.ts";
import { rawFrom } from "../../git/snapshot.ts";
import type { Loop } from "../../store/loop.ts";
import { paperTest } from "../../store/plan-files.ts";
import { wholeRun } from "../../workspace/run-trees.ts";
import { withheldIn } from "../../workspace/withheld.ts";
import type { StoryRow } from "./stories.ts";
import type { Entry } from "./timeline.ts";

/** What a whole run has changed, from its start to its end. */
export interface FinalChange {
  groups: { title: string; files: FileDiff[]; isWork: boolean }[];
  more: number;
  /** Why there are no diffs, if there are none to be had. */
  lacking?: string;
}

/** Finds the final change, and gives each story and iteration its diff. The more there are, the shorter each. */
export async function addDiffs(loop: Loop, stories: StoryRow[], timeline: Entry[]): Promise<FinalChange> {
  const { homeRepo: repo, run } = loop;
  const none = (lacking: string) => ({ groups: [], more: 0, lacking });
  if (!repo) return none("There are no diffs, since the project has no git.");
  const whole = await wholeRun(loop).catch(() => undefined);
  const ranges = [...stories.map(({ range }) => range), ...timeline.map(({ trees }) => trees)];
  const trees = await treesOf(repo, [...new Set(ranges.flatMap((range) => range ?? []))]);
  const isWithheld = withheldIn(loop);
  const diffsOf = async (wanted: ([string, string] | undefined)[], size: number) => {
    const pairs = wanted.map((range) => range?.map((name) => trees.get(name) ?? "") as [string, string] | undefined);
    const known = pairs.filter((pair): pair is [string, string] => !!pair?.every(Boolean));
    const diffs = await fileDiffs(repo, known, Math.min(400 * KB, size / Math.max(1, known.length)));
    const shown = (diff?: Diff) =>
      diff && { ...diff, files: diff.files.filter(({ path }) => !isWithheld(rawFrom(path))) };
    return pairs.map((pair) => shown(diffs.get(pair?.join(" ") ?? "")));
  };

  const isPaper = (path: string) => paperTest(loop)(rawFrom(path));
  for (const [at, diff] of (
    await diffsOf(
      stories.map(({ range }) => range),
      2 * MB,
    )
  ).entries()) {
    Object.assign(stories[at] ?? {}, {
      diff: diff && { ...diff, files: diff.files.filter(({ path }) => !isPaper(path)) },
    });
  }
  for (const [at, diff] of (
    await diffsOf(
      timeline.map((entry) => entry.trees),
      3 * MB,
    )
  ).entries()) {
    Object.assign(timeline[at] ?? {}, { diff });
  }
  if (!whole) return none(run.first ? PRUNED : "There are no diffs, since the run took no checkpoints.");

  for (const tree of [whole.from, whole.tree]) trees.set(tree, tree);
  const [{ files, more } = { files: [], more: 0 }] = await diffsOf([[whole.from, whole.tree]], MB);
  const reports = (await generatedFiles(loop.dir, run.settings)).map((path) =>
    pathFrom(loop.repo?.top ?? repo.top, path),
  );
  const change = await changeBetween(repo, loop.home, whole.from, whole.tree);
  const sorted = sortChange(change, run.settings.verify ?? [], run.settings.judge_files ?? []);
  const judge = new Set(sorted.files.filter(({ role }) => role !== "code").map(({ path }) => path));
  const groupOf = (path: string) => GROUPS[isPaper(path) ? 2 : judge.has(path) ? 1 : 0];
  const work = files.filter(({ path }) => !reports.includes(path));
  const groups = GROUPS.map((title, at) => ({
    title,
    isWork: at < 2,
    files: work.filter(({ path }) => groupOf(path) === title),
  }));
  return { groups: groups.filter((group) => group.files.length), more };
}

const GROUPS = ["Code", "The judge: tests and configuration", "The plan and its notes"];
const PRUNED = "The run's checkpoints have been pruned, as happens after 14 days, so its diffs are gone.";
