import { clip, fenced, lineAt } from "../../common/text.ts";
import { showFields } from "../../plans/fields.ts";
import { mayChangeNothing, openManualSteps, type Plan, type Story } from "../../plans/story.ts";
import type { Assignment } from "../../rules/footer.ts";
import { memoryIn } from "./progress.ts";

const BUILT_IN_PROMPT =
  "You are working through a plan, one story at a time. Read the code that your story touches, follow its conventions, and make the smallest change that meets every criterion.";

/** The offset of a story that the loop itself has made. */
export const NOT_IN_FILE = -1;

/** In characters. */
const [PREAMBLE, ABOVE, STORY] = [5000, 5000, 20_000];

export interface Handover {
  /** As the agent would type them, and where the progress is read from. */
  paths: { plan: string; progress: string; memory: string };
  /** A prompt from another tool may tell the agent to pick a story and a branch. */
  hasUsersPrompt: boolean;
  /** The story's entry was asked for in the iteration that did the work. */
  isAnswering?: boolean;
}

/** Hands over one story, with what earlier ones learned. */
export function assignStory(plan: Plan, story: Story, { paths, hasUsersPrompt, isAnswering }: Handover): Assignment {
  const { patterns, latest } = memoryIn(paths.memory);
  const scope = hasUsersPrompt
    ? "Whatever is said above: do not pick a story, and do not switch or create a branch. Work on this story only."
    : "Work on this story only, on this branch.";
  const parts = [
    `${namePlan(plan, paths.plan)} ${scope} The loop marks it as passed and commits it.`,
    storyText(plan, story, paths.plan),
    !isAnswering &&
      `Before you finish, append an entry to ${paths.progress}, headed "## <date> - ${story.id}": what you did and what you learned. Put reusable patterns under its "Codebase Patterns" heading, and lasting lessons in the nearest AGENTS.md or CLAUDE.md.`,
    patterns && `Codebase Patterns:\n${fenced(patterns)}`,
    latest && `Latest progress:\n${fenced(latest)}`,
  ];
  return {
    defaultTask: BUILT_IN_PROMPT,
    text: parts.filter(Boolean).join("\n\n"),
    confirmsOnly: mayChangeNothing(story),
    checks: story.verify,
  };
}

/** Without the worker's bookkeeping, which is no reason to refuse the work. */
export function describeForReview(plan: Plan, story: Story, path: string): string {
  return `${namePlan(plan, path)} The worker had only this story of it.\n\n${storyText(plan, story, path)}`;
}

function namePlan({ project, description }: Plan, path: string): string {
  const about = [project, description].filter(Boolean).join(": ");
  return `The plan is ${path}${about ? ` (${clip(about, 1000)})` : ""}.`;
}

function storyText(plan: Plan, story: Story, path: string): string {
  const bounded = (text: string, most: number, where = "") =>
    text.length > most ? `${clip(text, most)}\nRead the rest in ${path}${where}.` : text;
  const where = `, from line ${lineAt(plan.text, story.offset)}`;
  const own = `Your story: ${story.id} - ${story.title}\n${detailsOf(story)}`.trim();
  const above = story.context.map((text) => bounded(text, ABOVE / story.context.length)).join("\n\n");
  const manualSteps = openManualSteps(story, plan.text).join("\n");
  const companions = story.companions.map((each) => `${each.title}\n${detailsOf(each)}`.trim()).join("\n");
  return [
    plan.preamble && `What the plan says of all its stories:\n${fenced(bounded(plan.preamble, PREAMBLE))}`,
    above && `What your story stands under:\n${fenced(above)}`,
    story.offset === NOT_IN_FILE ? own : bounded(own, STORY, where),
    manualSteps && `These steps are a person's. Leave their boxes empty:\n${bounded(manualSteps, ABOVE)}`,
    companions &&
      `These tests are part of your story, since alone they would fail. Write them first, and then make them pass:\n${bounded(companions, ABOVE)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function detailsOf(story: Story): string {
  if (story.text !== undefined) return story.text;
  const bullets = (title: string, items: string[]) =>
    items.length > 0 && `${title}:\n${items.map((item) => `- ${item}`).join("\n")}`;
  const details = [
    story.description !== story.title && story.description,
    bullets("Acceptance criteria", story.acceptanceCriteria),
    bullets("These commands must pass", story.verify),
    story.notes && `Notes: ${story.notes}`,
    showFields(story.extras),
  ];
  return details.filter(Boolean).join("\n");
}
