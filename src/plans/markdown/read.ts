import { FOR_A_PERSON } from "../left-out.ts";
import { isFirstEdition } from "../reading.ts";
import type { Format, Plan, PlanFile, Story } from "../story.ts";
import { newPlan } from "../story.ts";
import { doubtOf } from "./account.ts";
import { type Heading, interpret } from "./headings.ts";
import { linkStories } from "./links.ts";
import { outlineOf } from "./outline.ts";
import { goalSections, markSideChecks, numberedSeries, rankingPhases } from "./structure.ts";
import { isMarkedParallel, isWork, type Survey, storiesOf, survey, type Verdict } from "./survey.ts";
import { joinTwins } from "./twins.ts";

/** A checklist, stories under headings, or both. */
export const markdown: Format = (file) => {
  const strict = read(file, false);
  if (strict.stories.length && !strict.reading.byNumber) return strict;
  const lenient = read(file, true);
  return strict.stories.length && lenient.reading.byNumber ? strict : lenient;
};

function read(file: PlanFile, isLenient: boolean): Plan {
  const root = interpret(outlineOf(file.text, file.name, isLenient), file.words);
  const byWords = survey(file, root);
  if (isFirstEdition(file.reading)) return planOf(file, byWords);

  const { byNumber: settled } = file.reading;
  const series = (settled ?? !storiesOf(byWords).some(isWork)) ? numberedSeries(byWords) : [];
  const verdicts = new Map<Heading, Verdict>();
  for (const section of series) verdicts.set(section, "story");
  for (const section of rankingPhases(byWords)) verdicts.set(section, "text");
  for (const section of goalSections(byWords)) verdicts.set(section, "checks");
  const found = verdicts.size ? survey(file, root, verdicts) : byWords;
  markSideChecks(found);
  joinTwins(found, file.words);
  return planOf({ ...file, reading: { ...file.reading, byNumber: settled ?? series.length > 0 } }, found);
}

function planOf(file: PlanFile, found: Survey): Plan {
  const stories = storiesOf(found);
  // With nothing else to do, the criteria are the work.
  if (stories.every(({ isClosing, reasonToLeaveOut, passes }) => isClosing || (reasonToLeaveOut && !passes)))
    for (const story of stories) story.isClosing = false;
  const closing = stories.filter(({ isClosing }) => isClosing);
  for (const story of closing) story.phase = found.phases + 1;
  if (stories.some(isMarkedParallel)) for (const story of stories) story.isAlone = !isMarkedParallel(story);
  linkStories(stories);

  const hasHeadingStory = found.places.some(({ isStory }) => isStory);
  return newPlan(file, {
    kind: hasHeadingStory ? "Markdown with stories under headings" : "a checklist",
    isMarkdown: true,
    project: found.root.children[0]?.title ?? "",
    preamble: [...found.places.map(({ preamble }) => preamble), demandsOf(closing)].filter(Boolean).join("\n\n"),
    stories: [...stories.filter(({ isClosing }) => !isClosing), ...closing],
    unsure: doubtOf(found, file),
  });
}

function demandsOf(closing: Story[]): string {
  const listed = (lead: string, reason: string | undefined) => {
    const lines = closing.filter((story) => story.reasonToLeaveOut === reason).map(({ title }) => `- ${title}`);
    return lines.length ? [lead, ...lines].join("\n") : [];
  };
  return [
    listed("When every story is done, these must hold:", undefined),
    listed("Then a person, and not you, will do these:", FOR_A_PERSON),
  ]
    .flat()
    .join("\n\n");
}
