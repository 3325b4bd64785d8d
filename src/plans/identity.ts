import { collapse, digest } from "../common/text.ts";
import type { Plan, Story } from "./story.ts";

/** What agents add to an item as they tick it. The first release knew only these, and its ids must stay. */
const TICK_NOTE = /~~|[✅✓✔]|[(—–-] ?(?:done|completed?|fixed|resolved)\b.*/gi;
const MOST_COMPARED = 200;

/** Gives a second story with one id a number. */
export function uniqueIds(): (id: string) => string {
  const counts = new Map<string, number>();
  return (id) => {
    const count = (counts.get(id) ?? 0) + 1;
    counts.set(id, count);
    return count > 1 ? `${id}-${count}` : id;
  };
}

/** For a story with no id. Made from the title, it survives reordering. */
export function idFrom(title: string): string {
  return `S-${digest(title).slice(0, 6)}`;
}

export function withoutTickNote(title: string): string {
  return collapse(title.replace(TICK_NOTE, ""));
}

/** A later version of a plan, in which a story whose title has gained a note is still the same story. */
export function withIdsOf(earlier: Plan, plan: Plan): Plan {
  if (plan.stories.every(({ id }, at) => id === earlier.stories[at]?.id)) return plan;
  const [before, after] = [earlier, plan].map(({ stories }) => new Set(stories.map(({ id }) => id)));
  const lost = earlier.stories.filter(({ id }) => !after?.has(id));
  const fresh = plan.stories.filter(({ id }) => !before?.has(id));
  if (!lost.length || !fresh.length) return plan;

  const isInPlace = (story: Story, at: number) => isSameStory(earlier.stories[at], story);
  const pairs =
    earlier.stories.length === plan.stories.length && plan.stories.every(isInPlace)
      ? plan.stories.map((story, at) => [story, earlier.stories[at]] as const)
      : pairUp(lost, fresh);
  const ids = new Map(pairs.map(([story, old]) => [story.id, old?.id ?? story.id]));
  const stories = renamed(plan.stories, (id) => ids.get(id) ?? id);
  const kept = stories.filter(({ id, madeId }) => id !== madeId).map(({ id, madeId }) => [madeId, id]);
  return { ...plan, stories, reading: { ...plan.reading, kept: Object.fromEntries(kept) } };
}

export function renamed(stories: Story[], rename: (id: string) => string): Story[] {
  const unique = uniqueIds();
  return stories.map((story) => ({
    ...story,
    id: unique(rename(story.id)),
    dependsOn: story.dependsOn.map(rename),
    parts: story.parts.map(rename),
  }));
}

/** The longest title goes first, so that "Add a list" does not take "Add a list of users". */
function pairUp(lost: Story[], fresh: Story[]): (readonly [Story, Story])[] {
  const free = new Set(fresh.slice(0, MOST_COMPARED));
  const byLength = lost.slice(0, MOST_COMPARED).sort((a, b) => b.title.length - a.title.length);
  return byLength.flatMap((old) => {
    const fitting = [...free].filter((story) => isSameStory(old, story));
    const heir = fitting.find((story) => story.passes) ?? fitting[0];
    return heir && free.delete(heir) ? [[heir, old] as const] : [];
  });
}

function isSameStory(old: Story | undefined, story: Story): boolean {
  if (!old || old.id === story.id) return !!old;
  if (!story.madeId.startsWith("S-")) return false;
  const bare = ({ title }: Story) => collapse(title.slice(0, 2000).replace(/[*_`~]/g, "")).replace(/[.:;!]$/, "");
  const [was, is] = [bare(old), bare(story)];
  // It may also have lost a note again, or been reworded under its own number.
  return (
    (!!was && is.includes(was)) || (!!is && old.passes && was.startsWith(is)) || /^T\d/.test(sharedAlias(old, story))
  );
}

function sharedAlias({ aliases: [alias = ""] }: Story, other: Story): string {
  return alias === other.aliases[0] ? alias : "";
}
