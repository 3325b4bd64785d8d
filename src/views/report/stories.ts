import { orUndefined } from "../../common/errors.ts";
import { firstFew } from "../../common/text.ts";
import type { Diff } from "../../git/file-diffs.ts";
import type { Event, StoryRef } from "../../state/events.ts";
import type { Grade } from "../../state/proof.ts";
import { reviewedIn } from "../../state/review.ts";
import type { Loop } from "../../store/loop.ts";
import { acceptedPlan } from "../../work/plan/accepted.ts";
import { passedStories } from "../../work/plan/history.ts";
import { openDoubts } from "../criteria.ts";
import { type Entry, summaryIn } from "./timeline.ts";

export interface StoryRow extends StoryRef {
  state: "passed" | "set aside" | "in progress" | "unfinished" | "rolled back" | "open";
  /** The story's commit, why it was set aside, or what it waits for. */
  remark: string;
  grade?: Grade | "changed behaviour";
  evidence: string[];
  entries: Entry[];
  /** What the agent says that it did. */
  summary: string;
  /** What to compare, to see all its work. */
  range?: [string, string];
  diff?: Diff;
}

export function storyRows(loop: Loop, events: Event[], timeline: Entry[], isLive: boolean): StoryRow[] {
  const listed = events.findLast((event) => event.type === "plan")?.stories ?? [];
  const landed = new Map(passedStories(events).map((story) => [story.id, story]));
  const aside = new Map(loop.run.plan?.setAside.map((story) => [story.id, story]));
  const begun = new Map(
    Object.values(loop.run.lanes).flatMap((lane) => (lane.story ? [[lane.story.id, lane] as const] : [])),
  );
  const planned = new Map(
    listed.length ? orUndefined(() => acceptedPlan(loop))?.stories.map((story) => [story.id, story]) : [],
  );
  const unlisted = [...landed.values(), ...aside.values(), ...[...begun.values()].flatMap(({ story }) => story ?? [])];
  const stories = new Map([...listed, ...unlisted].map(({ id, title }) => [id, title]));
  const passedBefore = new Set(listed.filter(({ passes }) => passes).map(({ id }) => id));
  const hasPassed = (id: string) => planned.get(id)?.passes ?? (landed.has(id) || passedBefore.has(id));
  const reviewed = reviewedIn(events);
  const doubted = new Set(openDoubts(loop.run, reviewed).map(({ story }) => story));
  const isAskedFor = (id: string) => !doubted.has(id) && reviewed.rulings.some(({ story }) => story === id);
  const entriesOf = new Map([...stories.keys()].map((id): [string | undefined, Entry[]] => [id, []]));
  for (const entry of timeline) entriesOf.get(entry.story)?.push(entry);

  return [...stories].map(([id, title]): StoryRow => {
    const entries = entriesOf.get(id) ?? [];
    const standing = entries.filter(({ isRolledBack }) => !isRolledBack);
    const row = {
      id,
      title,
      entries,
      evidence: [],
      summary: summaryIn(entries),
    };
    const [commit, skipped, lane] = [landed.get(id), aside.get(id), begun.get(id)];
    if (hasPassed(id)) {
      if (!commit) return { ...row, state: "passed", remark: "before this run" };
      const { grade, evidence = [] } = entries.at(-1) ?? {};
      return {
        ...row,
        state: "passed",
        remark: commit.commit.slice(0, 7),
        grade: grade === "doubted" && isAskedFor(id) ? "changed behaviour" : grade,
        evidence,
        range: [commit.before, commit.commit],
      };
    }
    if (skipped) {
      const tip = `refs/heads/${skipped.branch}`;
      return { ...row, state: "set aside", remark: skipped.reason, range: [skipped.left ?? `${tip}^`, tip] };
    }
    const isAtWork = isLive && !!lane;
    if (entries.length && !standing.length && !isAtWork) return { ...row, state: "rolled back", remark: "" };
    if (lane?.story) {
      const range: StoryRow["range"] = [lane.story.tree, lane.known ?? lane.story.tree];
      return { ...row, state: isAtWork ? "in progress" : "unfinished", remark: "", range };
    }
    if (entries.length) return { ...row, state: "unfinished", remark: "" };
    const waits = planned.get(id)?.dependsOn.filter((other) => !hasPassed(other)) ?? [];
    const named = waits.map((other) => (aside.has(other) ? `${other} (set aside)` : other));
    return { ...row, state: "open", remark: named.length ? `waits for ${firstFew(named, 5).join(", ")}` : "not begun" };
  });
}
