import { firstFew, oneLine, plural } from "../common/text.ts";
import type { Plan, Story } from "./story.ts";
import { labelOf } from "./story.ts";

const VAGUE =
  /\b(works? (well|correctly|properly|as expected)|looks? (good|nice|right)|user[- ]friendly|intuitive|good ux|easy to use|is (fast|clean|robust)|handles (all )?edge cases)\b/i;

/** How a file was read: its kind, how many stories, and what was left out and why. */
export function accountOf(plan: Plan): string[] {
  const { kind, stories, remarks } = plan;
  const together = stories.filter(({ companions, passes }) => companions.length && !passes);
  const pairs = together.map((story) => `${story.companions.map(labelOf).join(", ")} with ${labelOf(story)}`);
  const left = leftOutOf(plan);
  return [
    `Read as ${kind}: ${plural(stories.length - left.length, "story", "stories")}${left.length ? `, and ${left.length} left out` : ""}.`,
    ...firstFew(left, 10).map((line) => `Left out: ${line}`),
    ...(pairs.length
      ? [`Tests that are meant to fail go with what makes them pass: ${firstFew(pairs, 8).join("; ")}.`]
      : []),
    ...remarks,
  ];
}

export function leftOutOf({ stories }: Plan): string[] {
  const named = ({ id, title }: Story) => oneLine(id.startsWith("S-") ? title : `${id} ${title}`, 80);
  const withReason = (name: string, reason = "") =>
    name.toLowerCase().includes(`(${reason}`) ? name : `${name} (${reason})`;
  return stories.filter(({ leftOut }) => leftOut).map((story) => withReason(named(story), story.leftOut));
}

/** Warnings about open stories that one iteration is unlikely to finish, or that cannot be checked. */
export function adviceOn({ stories, isMarkdown }: Plan): string[] {
  const faults = ({ acceptanceCriteria: criteria, description, verify }: Story) => [
    criteria.length > 8 && `is too large for one iteration (${criteria.length} criteria). Split it`,
    !isMarkdown && description.length > 1500 && "is too large for one iteration (a very long description). Split it",
    !isMarkdown && !criteria.length && !verify.length && "cannot be checked. Give it acceptanceCriteria or verify",
    ...criteria
      .map((criterion) => VAGUE.exec(criterion))
      .map((vague) => vague && `cannot be checked: "${vague[0]}" is vague. Say what can be observed`),
  ];
  return stories
    .filter((story) => !story.passes && !story.leftOut)
    .flatMap((story) =>
      faults(story)
        .filter(Boolean)
        .map((fault) => `${story.id} ${fault}.`),
    );
}

/** What an agent is told when it writes a plan. */
export function planningBrief(path: string): string {
  return `Write ${path} in this shape, and implement nothing:

{
  "project": "Name",
  "branchName": "ralph/feature-name",
  "description": "One sentence",
  "userStories": [
    {
      "id": "US-001",
      "title": "Short and imperative",
      "description": "As a ..., I want ..., so that ...",
      "acceptanceCriteria": ["Something that can be observed"],
      "priority": 1,
      "passes": false,
      "notes": "",
      "dependsOn": [],
      "verify": []
    }
  ]
}

- Look at the project first, so that the stories fit its code.
- Each story must be small enough for one agent with no memory to finish in one sitting, with at most 8 criteria, and must leave the project's checks passing.
- Every criterion must be checkable: name the input and the result. Never "works correctly".
- The lowest priority goes first. In dependsOn list the ids that a story really needs; stories with none may run side by side.
- In verify put shell commands that prove that one story, where such commands exist.`;
}
