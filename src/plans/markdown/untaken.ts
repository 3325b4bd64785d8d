import { asidesOf, headOf } from "../asides.ts";
import type { Words } from "../words.ts";
import { doneSignIn } from "./heading-story.ts";
import { namesOf } from "./headings.ts";
import { boxesOn, isOrder, itemOn } from "./item.ts";
import { type Line, linesUnder, sectionsIn } from "./outline.ts";
import { hasCode, rankingPhases, seriesIn } from "./structure.ts";
import { isWork, type Place, type Survey } from "./survey.ts";

// All in a file that its stories do not account for.

const A_STRAY_BOX = /^[\s>]*(?:[-*+] |\d+[.)] )?(?:\[ \]|☐) ?\S|\| ?(?:\[ \]|☐) ?[|\w]|^\W*TODO:/;
const A_NUMBERED_ROW = /^\s*\| *\**(?:[A-Z]{1,6}-?|#)?\d[\d.-]{0,8}\** *\|/;
const A_TAG = /^\s*<(task|step|todo)[\s>]/i;
/** In characters. A shorter text has no room for other work. */
const SHORT = 300;

export interface Untaken {
  kind: "numbered section" | "numbered line" | "list item" | "box-like line" | "text" | "done mark";
  line: Line;
  place: Place;
  /** Its own words, or those above it, say that it bears on the work. One such is enough for doubt. */
  isWork: boolean;
}

/** The labels, in lower case, that stories or the sections above them bear. */
type Taken = Set<string | undefined>;

export function untakenIn(found: Survey, words: Words): Untaken[] {
  const { places, top } = found;
  const ranks = new Set(rankingPhases(found));
  const series = new Set(places.flatMap(({ section, isStory }) => (isStory ? [] : seriesIn(section))));
  const labelOf = ({ section }: Place) => (section.task ?? section.phase ?? section.numbering)?.label?.toLowerCase();
  const named = places
    .filter(({ section, holdsStories }) => holdsStories && section !== top && section.declaresWork)
    .map(labelOf);
  const aliases = places.flatMap(({ stories }) => stories.flatMap((story) => (hasCode(story) ? story.aliases : [])));
  const taken: Taken = new Set([...named, ...aliases.map((alias) => alias.toLowerCase())].filter(Boolean));
  // Where "Day 3" has stories, "Day 1" is work as well.
  const wordsOfWork = new Set(places.flatMap((each) => (each.holdsStories && each.section.numbering?.word) || []));

  const settled = new Set<Place | undefined>();
  return places.flatMap((place): Untaken[] => {
    const { section, scope, above } = place;
    const isDone = section !== top && (saysDone(section.title, words) || words.is(headOf(section.title), "done"));
    const isExcused = !!scope.reasonToLeaveOut || section.isCriteria || isDone;
    const isRepeated =
      !place.holdsStories && (taken.has(labelOf(place)) || section.children.some((child) => ranks.has(child)));
    if (place.isStory || isExcused || isRepeated || (above && settled.has(above))) {
      settled.add(place);
      return place.isStory ? tasksWithin(place) : [];
    }
    const isAside = !!scope.isReference || !!scope.isBackground;
    if (section.heading && !place.holdsStories && (series.has(section) || section.task) && !section.isBackground) {
      settled.add(place);
      const isNamed = section.declaresWork || wordsOfWork.has(section.numbering?.word ?? "");
      if ((isAside && !section.declaresWork) || !linesUnder(section).some(({ text }) => text.trim())) return [];
      return [
        { kind: "numbered section", line: section.heading, place, isWork: isNamed && (!isAside || !!section.task) },
      ];
    }
    if (isAside) return linesIn(place, false, words, taken).filter(({ kind }) => kind !== "list item");
    return [...linesIn(place, section !== top, words, taken), ...textIn(place)];
  });
}

/** A phase that is one story, and has numbered sections of its own, may be as many stories. */
function tasksWithin(place: Place): Untaken[] {
  if (place.section.task || place.stories.every((story) => story.passes || !isWork(story))) return [];
  return seriesIn(place.section).flatMap(({ heading: line }) =>
    line ? { kind: "numbered section", line, place, isWork: true } : [],
  );
}

/** With `mayBeWork`, the place's heading can say that its lines are work. */
function linesIn(place: Place, mayBeWork: boolean, words: Words, taken: Taken): Untaken[] {
  const { section, scope, stories, holdsStories } = place;
  const isListOfWork = mayBeWork && section.declaresWork && !holdsStories;
  const isAmongWork = stories.length > 0 || (mayBeWork && (!!scope.declaresWork || section.namesWork));
  return place.loose.flatMap((line) => {
    const kind = kindOf(line, words, taken);
    if (!kind) return [];
    const isStray = kind === "box-like line" && !scope.isReference;
    return {
      kind,
      line,
      place,
      isWork: isStray || isListOfWork || (isAmongWork && isOrder(itemOn(line)?.words ?? "")),
    };
  });
}

function kindOf(line: Line, words: Words, taken: Taken): Untaken["kind"] | undefined {
  if (line.kind !== "prose" && line.kind !== "quote") return undefined;
  const text = line.text.slice(0, 500);
  if (A_STRAY_BOX.test(text)) return "box-like line";
  if (A_NUMBERED_ROW.test(text) || A_TAG.test(text)) return "numbered line";
  const item = itemOn(line);
  if (item && item.indent > 1) return undefined;
  const { task, phase } =
    item || text.startsWith("**") ? namesOf((item?.words ?? text).replaceAll("**", ""), words) : {};
  const label = (task ?? phase)?.label;
  if (label && taken.has(label.toLowerCase())) return undefined;
  if (label && (!item || task)) return "numbered line";
  return item && "list item";
}

/** Prose is a part of its own, unless it leads in to stories that outweigh it. */
function textIn(place: Place): Untaken[] {
  const sizeOf = (lines: Line[]) => lines.reduce((sum, line) => sum + line.text.length, 0);
  const prose = place.loose.filter((line) => line.kind === "prose" && line.text.trim() && !itemOn(line));
  const [line] = prose;
  const size = sizeOf(prose);
  if (!line || size < SHORT || (place.holdsStories && size * 2 < sizeOf(linesUnder(place.section)))) return [];
  return [{ kind: "text", line, place, isWork: false }];
}

/** What says "done" on, in or above a story that we take to be open. */
export function signsOfDone({ places, top }: Survey, words: Words): Untaken[] {
  const signs = new Map<Line, Place>();
  const look = (place: Place, lines: (Line | undefined)[]) => {
    for (const line of lines) if (line?.kind === "prose" && saysDone(line.text, words)) signs.set(line, place);
  };
  let hasStoryWithoutMarks = false;
  for (const place of places) {
    const { section, stories, isStory } = place;
    const open = stories.filter((story) => !story.passes && isWork(story));
    if (!open.length) continue;
    for (let each = place.above; each && each.section !== top; each = each.above) look(each, [each.section.heading]);
    if (section !== top) look(place, [section.heading]);
    if (isStory) {
      const lines = linesUnder(section);
      const hasBoxes = boxesOn(lines).length > 0;
      hasStoryWithoutMarks ||= !hasBoxes;
      look(place, hasBoxes ? sectionsIn(section).map(({ heading }) => heading) : lines);
      continue;
    }
    const offsets = new Set(open.map(({ offset }) => offset));
    const ids = new Set(open.map(({ id }) => id));
    const parents = stories.filter(({ passes, parts }) => passes && parts.some((id) => ids.has(id)));
    const parentOffsets = new Set(parents.map(({ offset }) => offset));
    look(
      place,
      section.lines.filter(({ offset }) => offsets.has(offset)),
    );
    for (const line of section.lines) if (parentOffsets.has(line.offset)) signs.set(line, place);
  }
  // Sections with no boxes may have their progress kept in a table elsewhere.
  if (hasStoryWithoutMarks)
    for (const place of places)
      look(
        place,
        place.loose.filter(({ text }) => /^\s*\|.*\d/.test(text)),
      );
  return [...signs].map(([line, place]) => ({ kind: "done mark", line, place, isWork: true }));
}

function saysDone(text: string, words: Words): boolean {
  const line = text.slice(0, 500);
  const parts = line.includes("|") ? line.split("|") : asidesOf(line);
  // Within a sentence, a tick is only spoken of.
  const signs = line.replace(/(?<=\p{L} |["'`(])[✅✓✔](?=.{16})/gu, "");
  return !!doneSignIn(` ${signs}`, words) || parts.some((part) => words.is(part, "done"));
}
