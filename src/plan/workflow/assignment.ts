import { clip, fenced } from "../../common/text.ts";
import type { Plan, Story } from "../format/story.ts";
import { memoryIn } from "./progress.ts";

export const BUILT_IN_PROMPT = `You are working through a plan, one story at a time. Your story is below.

1. Read the code that the story touches, and follow its conventions.
2. Make the smallest change that meets every acceptance criterion, with tests.
3. Run the project's checks, and fix what fails.`;

/** The part of the footer that hands over one story, with what earlier ones learned. */
export function describeStory(
  plan: Plan,
  story: Story,
  paths: { plan: string; progress: string; memory: string },
): string {
  const { patterns, latest } = memoryIn(paths.memory);
  const bullets = (title: string, items: string[]) =>
    items.length > 0 && `${title}:\n${items.map((item) => `- ${item}`).join("\n")}`;
  const about = [plan.project, plan.description].filter(Boolean).join(": ");
  const details = [
    `Your story: ${story.id} - ${story.title}`,
    story.description !== story.title && story.description,
    bullets("Acceptance criteria", story.acceptanceCriteria),
    bullets("These commands must pass", story.verify),
    story.notes && `Notes: ${story.notes}`,
  ];
  return [
    `The plan is ${paths.plan}${about ? ` (${clip(about, 1000)})` : ""}. Whatever is said above: do not pick a story, and do not switch or create a branch. Work on this story only. The loop marks it as passed and commits it.`,
    clip(details.filter(Boolean).join("\n"), 20_000),
    `Before you finish, append an entry to ${paths.progress}, headed "## <date> - ${story.id}": what you did and what you learned. Put reusable patterns under its "Codebase Patterns" heading, and lasting lessons in the nearest AGENTS.md or CLAUDE.md.`,
    patterns && `Codebase Patterns:\n${fenced(patterns)}`,
    latest && `Latest progress:\n${fenced(latest)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
