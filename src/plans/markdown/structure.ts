import type { Story } from "../story.ts";
import type { Heading } from "./headings.ts";
import { boxesOn, isOrder } from "./item.ts";
import { linesUnder } from "./outline.ts";
import { isWork, type Place, type Survey, storiesOf } from "./survey.ts";

// What a file's shape says, in whatever language it is written.

/** The children of a heading that count up under one word: "Etap 1", "Etap 2". */
export function seriesIn({ children }: Heading): Heading[] {
  const numbers = new Map<string, Set<string>>();
  const wordOf = ({ numbering }: Heading) => numbering?.word.toLowerCase() ?? "";
  const numbered = children.filter(({ numbering }) => numbering?.word || numbering?.rest);
  for (const child of numbered)
    numbers.set(wordOf(child), (numbers.get(wordOf(child)) ?? new Set()).add(child.numbering?.number ?? ""));
  return numbered.filter((child) => (numbers.get(wordOf(child))?.size ?? 0) > 1);
}

/** The numbered headings that are the stories of a file with no others. */
export function numberedSeries({ root, places }: Survey): Heading[] {
  const hasStories = places.some(({ holdsStories }) => holdsStories);
  const within = (section: Heading): Heading[] => {
    const series = seriesIn(section).filter(({ isCriteria }) => !isCriteria);
    // Beside "1. Overview" the others are chapters too, and the work may be numbered inside one.
    const areChapters = series.some(({ isBackground }) => isBackground);
    const isTaken = new Set(areChapters ? [] : series);
    const found = section.children.flatMap((child) => {
      if (isTaken.has(child)) return child;
      return child.isCriteria || child.isBackground ? [] : within(child);
    });
    return found.length || hasStories ? found : series.filter(({ isBackground }) => !isBackground);
  };
  return within(root);
}

/** Phases with no boxes, in a chapter that follows numbered chapters with the work, only put those in order. */
export function rankingPhases({ places }: Survey): Heading[] {
  const withWork = new Set<Heading>();
  for (const place of places.filter(({ isStory, stories }) => !isStory && stories.some(isWork))) {
    for (let each: Place | undefined = place; each; each = each.above) withWork.add(each.section);
  }
  return places.flatMap(({ section: { children } }) => {
    const second = children.filter((child) => child.numbering && withWork.has(child))[1];
    const later = second ? children.slice(children.indexOf(second)) : [];
    const boxless = later.filter((chapter) => !chapter.declaresWork && !boxesOn(linesUnder(chapter)).length);
    return boxless.flatMap((chapter) =>
      chapter.children.filter(({ task, phase, declaresWork }) => !task && phase && declaresWork),
    );
  });
}

/** Before a file's phases or tasks, a section with no number and only criteria states the goal of them all. */
export function goalSections({ places, top }: Survey): Heading[] {
  const first = places.findIndex(
    ({ section, holdsStories }) => holdsStories && section !== top && section.declaresWork,
  );
  const before = places.slice(0, Math.max(0, first));
  const isGoal = ({ isStory, section, above }: Place) => isStory && !section.numbering && above?.section === top;
  const goals = before.filter(isGoal);
  // Several such sections are stories of their own.
  return goals.length === 1 ? goals.map(({ section }) => section) : [];
}

export function hasCode({ aliases: [alias = ""] }: Story): boolean {
  return /^[A-Z]/.test(alias);
}

/** Where a file gives its tasks codes such as T001, a section of boxes that have none, and order nothing, checks them. */
export function markSideChecks(found: Survey): void {
  const coded = storiesOf(found).filter(({ aliases: [alias = ""] }) => /^T\d/.test(alias));
  if (coded.length < 2 || found.places.some(({ isStory }) => isStory)) return;
  for (const { section, stories } of found.places) {
    if (section.level < 2 || section.declaresWork || section.namesWork) continue;
    if (stories.some((story) => story.aliases.length || story.parts.length || isOrder(story.title))) continue;
    for (const story of stories) story.isClosing = true;
  }
}
