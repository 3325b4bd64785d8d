import { type Fields, textOf } from "./fields.ts";
import type { Story } from "./story.ts";

/** The phases keep larger groups apart, without a link for every pair of their stories. */
const MOST_WAITED_FOR = 100;

/** Stories with one `parallel_group` may go side by side, and wait for the group before. Group 0 is no group. */
export function orderByGroup(stories: Story[], rows: Fields[]): void {
  const groups = new Map<string, Story[]>();
  for (const [at, story] of stories.entries()) {
    const name = textOf(rows[at]?.at(rows[at].key("parallelGroup")));
    if (!name || name === "0" || story.reasonToLeaveOut) continue;
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name)?.push(story);
  }
  // Names that are no numbers stay in file order.
  const inOrder = [...groups].sort(([a], [b]) => Number(a) - Number(b) || 0).map(([, group]) => group);
  for (const [at, group] of inOrder.entries()) {
    const before = (inOrder[at - 1] ?? []).slice(-MOST_WAITED_FOR).map(({ id }) => id);
    for (const story of group) {
      story.phase = at + 1;
      // A story that says what it needs knows best.
      if (!story.dependsOn.length) story.dependsOn = [...before];
    }
  }
}
