import type { Splice } from "../common/text.ts";
import { splice } from "../common/text.ts";
import type { Mark, Plan, Story } from "./story.ts";

export interface MarkChange {
  passes: boolean;
  /** How to spell each mark, in place of its usual value. */
  texts?: string[];
}

/** The plan with some stories marked as passed or open, and no other character changed. Nothing is parsed again. */
export function withFlags(plan: Plan, changes: Map<string, MarkChange>): Plan {
  if (!changes.size) return plan;
  const values = new Map<Mark, string>();
  for (const story of plan.stories) {
    const change = changes.get(story.id);
    for (const [at, mark] of change ? marksOf(story).entries() : []) {
      if (mark.manualStep && change?.passes) continue;
      values.set(mark, change?.texts?.[at] ?? (change?.passes ? mark.on : mark.off));
    }
  }
  const edits = [...values]
    .map(([mark, value]) => ({ start: mark.start, end: mark.end, text: mark.prefix + value }))
    .sort((a, b) => a.start - b.start);
  const shiftAt = shiftsBy(edits);

  const moved = (mark: Mark): Mark => {
    const value = values.get(mark);
    const start = mark.start + shiftAt(mark.start);
    if (value === undefined)
      return start === mark.start ? mark : { ...mark, start, end: start + mark.end - mark.start };
    return { ...mark, start: start + mark.prefix.length, end: start + mark.prefix.length + value.length, prefix: "" };
  };
  const update = (story: Story): Story => ({
    ...story,
    passes: changes.get(story.id)?.passes ?? story.passes,
    leftOut: changes.get(story.id)?.passes ? undefined : story.leftOut,
    offset: story.offset + shiftAt(story.offset),
    marks: story.marks.map(moved),
    companions: story.companions.map(update),
  });
  return { ...plan, stories: plan.stories.map(update), text: splice(plan.text, edits) };
}

let lastPassed: { before: Plan; id: string; after: Plan } | undefined;

/** The plan with one more story passed. A claim and its landing ask for the same, and a large plan is slow to copy. */
export function withPassed(plan: Plan, id: string): Plan {
  if (lastPassed?.before !== plan || lastPassed.id !== id)
    lastPassed = { before: plan, id, after: withFlags(plan, new Map([[id, { passes: true }]])) };
  return lastPassed.after;
}

/** How a story's marks were spelt in an earlier plan, if they are still of the same kind. */
export function earlierSpelling({ text }: Plan, old: Story | undefined, story: Story): string[] | undefined {
  const [before, now] = [old ? marksOf(old) : [], marksOf(story)];
  const kindOf = (marks: Mark[]) => marks.map(({ on }) => /^(true|false)$/.test(on) || /^[ []/.exec(on)?.[0]).join();
  if (kindOf(before) !== kindOf(now) || before.length !== now.length) return undefined;
  return before.map(({ start, end, off }) => text.slice(start, end) || off);
}

function marksOf(story: Story): Mark[] {
  return [story, ...story.companions].flatMap(({ marks }) => marks);
}

/** How far some sorted edits move what begins at an offset. */
function shiftsBy(edits: Splice[]): (offset: number) => number {
  const totals = [0];
  for (const { start, end, text } of edits) totals.push((totals.at(-1) ?? 0) + text.length - (end - start));
  return (offset) => {
    let [low, high] = [0, edits.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((edits[middle]?.start ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return totals[low] ?? 0;
  };
}
