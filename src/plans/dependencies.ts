import { InputError } from "../common/errors.ts";
import { firstFew, lineAt, oneLine } from "../common/text.ts";
import type { Plan, Story } from "./story.ts";
import { labelOf } from "./story.ts";

/** Refuses duplicate ids, unknown dependencies and cycles. */
export function checkStories({ stories, text }: Plan, name: string): void {
  const line = ({ offset }: Story) => lineAt(text, offset);
  const fault = (story: Story, problem: string) =>
    new InputError(`${name}, line ${line(story)}: ${oneLine(problem, 500)}`);
  const byId = new Map<string, Story>();
  for (const story of stories) {
    const first = byId.get(story.id);
    if (first)
      throw fault(story, `duplicate id ${story.id}, already used on line ${line(first)}. Give each story its own id.`);
    byId.set(story.id, story);
  }
  for (const story of stories) {
    const unknown = story.dependsOn.find((id) => !byId.has(id));
    if (unknown !== undefined)
      throw fault(story, `${story.id} depends on ${unknown}, which is unknown. Correct the id, or add that story.`);
  }
  const cycle = findCycle(stories);
  if (!cycle[0]) return;
  const shown = [...cycle.slice(0, 10), cycle[0]].map(labelOf).join(" → ");
  throw fault(cycle[0], `the dependencies form a cycle: ${shown}. Remove one of them.`);
}

/** For files that a tool keeps, where a story that was removed may still be named. */
export function withoutUnknownDependencies(plan: Plan): Plan {
  const ids = new Set(plan.stories.map(({ id }) => id));
  const unknown = [...new Set(plan.stories.flatMap(({ dependsOn }) => dependsOn))].filter((id) => !ids.has(id));
  if (!unknown.length) return plan;
  const stories = plan.stories.map((story) => ({ ...story, dependsOn: story.dependsOn.filter((id) => ids.has(id)) }));
  const remark = `Warning: nothing waits for ${oneLine(firstFew(unknown, 5).join(", "))}, which the plan names and does not have.`;
  return { ...plan, stories, remarks: [...plan.remarks, remark] };
}

export function dependantsIn(stories: Story[]): Map<string, Story[]> {
  const dependants = new Map(stories.map(({ id }): [string, Story[]] => [id, []]));
  for (const story of stories) for (const id of story.dependsOn) dependants.get(id)?.push(story);
  return dependants;
}

export function findCycle(stories: Story[]): Story[] {
  // Peel off what can be finished; whatever remains leads into a cycle.
  const dependants = dependantsIn(stories);
  const waiting = new Map(stories.map(({ id, dependsOn }) => [id, dependsOn.length]));
  const free = stories.filter(({ dependsOn }) => !dependsOn.length);
  for (const { id } of free) {
    for (const next of dependants.get(id) ?? []) {
      waiting.set(next.id, (waiting.get(next.id) ?? 0) - 1);
      if (!waiting.get(next.id)) free.push(next);
    }
  }
  const stuck = new Map(stories.filter(({ id }) => waiting.get(id)).map((story) => [story.id, story]));
  const path = new Set<Story>();
  let story = stuck.values().next().value;
  while (story && !path.has(story)) {
    path.add(story);
    story = stuck.get(story.dependsOn.find((id) => stuck.has(id)) ?? "");
  }
  return story ? [...path].slice([...path].indexOf(story)) : [];
}
