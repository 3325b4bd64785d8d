import type { Plan, Story } from "./story.ts";
import { findStory } from "./story.ts";

/** The stories that a run works through: all that are not left out, or the one that --story names. */
export function storiesInScope(plan: Plan, only?: string): Story[] {
  if (only === undefined) return plan.stories.filter(({ leftOut }) => !leftOut);
  return [findStory(plan, only) ?? []].flat();
}

/** Open stories whose dependencies have passed, most urgent first. */
export function readyStories(plan: Plan, only?: string): Story[] {
  const passed = new Set(plan.stories.filter((story) => story.passes).map((story) => story.id));
  const open = storiesInScope(plan, only).filter((story) => !story.passes);
  const isTimeToClose = open.every((story) => story.isClosing);
  const rank = (story: Story) => story.priority ?? Number.MAX_SAFE_INTEGER;
  return open
    .filter((story) => story.dependsOn.every((id) => passed.has(id)) && (isTimeToClose || !story.isClosing))
    .sort((a, b) => rank(a) - rank(b));
}

/** The ready stories that may begin beside those that are being worked on. */
export function joining(ready: Story[], busy: string[]): Story[] {
  const isBusy = ({ id }: Story) => busy.includes(id);
  if (ready.some((story) => isBusy(story) && story.isAlone)) return [];
  return sharingTurn(ready).filter((story) => !isBusy(story) && !(story.isAlone && busy.length));
}

/** The ready stories that may be worked on side by side. */
export function sharingTurn(ready: Story[]): Story[] {
  const phase = ready.reduce((lowest, story) => Math.min(lowest, story.phase), Number.POSITIVE_INFINITY);
  const current = ready.filter((story) => story.phase === phase);
  const firstAlone = current.findIndex((story) => story.isAlone);
  return firstAlone < 0 ? current : current.slice(0, Math.max(1, firstAlone));
}
