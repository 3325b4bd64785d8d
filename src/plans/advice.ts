import { normalize } from "node:path";
import { firstFew, oneLine, plural } from "../common/text.ts";
import { quote } from "../process/shell.ts";
import type { Plan, Story } from "./story.ts";
import { labelOf, openManualSteps } from "./story.ts";

/** A story is small up to this many characters. Many such stories, or a few under a parent, are too many. */
const SMALL = { title: 60, stories: 40, parts: 4 };

const VAGUE =
  /\b(works? (well|correctly|properly|as expected)|looks? (good|nice|right)|user[- ]friendly|intuitive|good ux|easy to use|is (fast|clean|robust)|handles (all )?edge cases)\b/i;

/** How a file was read: its kind, how many stories, and what was left out and why. `name` is the file's. */
export function accountOf(plan: Plan, name: string): string[] {
  const { kind, stories } = plan;
  const together = stories.filter(({ companions, passes }) => companions.length && !passes);
  const pairs = together.map((story) => `${story.companions.map(labelOf).join(", ")} with ${labelOf(story)}`);
  const left = leftOutOf(plan);
  const checks = stories.filter(({ isClosing, leftOut }) => isClosing && !leftOut).length;
  const counts = [
    plural(stories.length - left.length - checks, "story", "stories"),
    ...(checks ? [plural(checks, "closing check")] : []),
    ...(left.length ? [`and ${left.length} left out`] : []),
  ];
  return [
    `Read as ${kind}: ${counts.join(", ")}.`,
    ...firstFew(left, 10).map((line) => `Left out: ${line}`),
    ...firstFew(manualStepsOf(plan), 10).map((step) => `For a person: ${step}`),
    ...(pairs.length
      ? [`Tests that are meant to fail go with what makes them pass: ${firstFew(pairs, 8).join("; ")}.`]
      : []),
    ...warningsOn(plan, name),
  ];
}

export function warningsOn(plan: Plan, name: string): string[] {
  const warnings = [unsureOf(plan, name), tooSmall(plan, name)].filter(Boolean);
  return [...plan.remarks, ...warnings.map((warning) => `Warning: ${warning}`)];
}

/** What was taken and what was not, where the reader is not sure of the file. */
export function unsureOf({ unsure }: Plan, name: string): string | undefined {
  if (!unsure) return undefined;
  const notTaken = unsure.notTaken.length ? ` Not taken: ${firstFew(unsure.notTaken, 4).join("; ")}.` : "";
  return `${oneLine(name)} may be misread. Taken as stories: ${unsure.taken}.${notTaken} ${askAnAgent(name)}`;
}

export function askAnAgent(name: string): string {
  // The new plan must not take the place of its source.
  const out = normalize(name) === "prd.json" ? " --out plan.json" : "";
  return `To have an agent rewrite it as a plan, type: ralph plan --from ${quote(oneLine(name, 1000))}${out}`;
}

/** Each story costs an agent, the checks and a commit, which is too much for "Annotate the class". */
function tooSmall({ stories, isMarkdown }: Plan, name: string): string | undefined {
  if (!isMarkdown) return undefined;
  const open = stories.filter(({ passes, leftOut, isClosing }) => !passes && !leftOut && !isClosing);
  const small = open.filter(({ title, text, parts }) => title.length <= SMALL.title && text === "" && !parts.length);
  const parts = new Set(open.flatMap((story) => story.parts));
  const isMany = small.length >= SMALL.stories || small.filter(({ id }) => parts.has(id)).length >= SMALL.parts;
  if (!isMany || small.length * 2 <= open.length) return undefined;
  return `${small.length} stories are a few words each, and each takes an iteration and a commit. ${askAnAgent(name)}`;
}

/** The empty boxes, within stories, that only a person may tick. */
export function manualStepsOf({ stories, text }: Plan): string[] {
  return stories
    .filter(({ leftOut }) => !leftOut)
    .flatMap((story) =>
      openManualSteps(story, text).map((step) => `${oneLine(step, 120)} (${oneLine(labelOf(story))})`),
    );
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
- In verify put shell commands that prove that one story, where such commands exist. If the project has no tests yet, the first story sets them up, with a .gitignore, and each story names their command.`;
}
