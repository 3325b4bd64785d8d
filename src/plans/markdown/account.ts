import { firstFew, lineAt, oneLine, plural } from "../../common/text.ts";
import { headOf } from "../asides.ts";
import type { Plan, PlanFile, Story } from "../story.ts";
import type { Words } from "../words.ts";
import { doneSignIn } from "./heading-story.ts";
import { namesOf } from "./headings.ts";
import { isOrder, itemOn } from "./item.ts";
import { type Line, linesUnder } from "./outline.ts";
import { hasCode, seriesIn } from "./structure.ts";
import { isWork, type Place, type Survey, storiesOf } from "./survey.ts";

// What became of all that looks like work in a file. Words may excuse a part; only its shape counts against the reading.

const A_STRAY_BOX = /^[\s>]*(?:[-*+] |\d+[.)] )?(?:\[ \]|☐) ?\S|\| ?(?:\[ \]|☐) ?[|\w]|^\W*TODO:/;
const A_NUMBERED_ROW = /^\s*\| *\**(?:[A-Z]{1,6}-?|#)?\d[\d.-]{0,8}\** *\|/;
const A_TAG = /^\s*<(task|step|todo)[\s>]/i;
/** Stories that are less of a file than this may be only its side. */
const LEAST_SHARE = 0.25;
/** In characters. A shorter file has no room for other work. */
const SHORT = 300;

type Kind = "numbered section" | "numbered line" | "list item";

interface Untaken {
  kind: Kind;
  line: Line;
  place: Place;
  /** Its own words, or those above it, call it work. */
  isDeclared: boolean;
}

export function accountFor(found: Survey, { text, words, reading }: PlanFile): Pick<Plan, "remarks" | "unsure"> {
  const isByNumber = !!reading.byNumber;
  const homes = found.places.filter(({ stories }) => stories.some(isWork));
  const untaken = untakenIn(found, words);
  if (!isByNumber && !isDoubtful(found, homes, untaken, text))
    return { remarks: [...strayWarnings(found, text), ...sideWarnings(homes), ...tickWarnings(homes)] };
  const notTaken = untaken.length ? describeUntaken(untaken, text) : describeRest(found);
  return { remarks: [], unsure: { taken: describeTaken(homes, isByNumber), notTaken } };
}

function isDoubtful(found: Survey, homes: Place[], untaken: Untaken[], text: string): boolean {
  const work = homes.flatMap(({ stories }) => stories.filter(isWork));
  if (!work.length) return true;
  const count = (fits: (each: Untaken) => boolean) => untaken.filter(fits).length;
  const numbered = count(({ kind }) => kind !== "list item");
  const questions = work.filter(({ title }) => /[?？]\W*$/.test(title.slice(-20)));
  if (questions.length * 2 >= work.length || isOfTwoMinds(homes)) return true;
  if (count(({ kind, isDeclared }) => isDeclared && kind === "numbered section")) return true;

  const declared = homes.flatMap((home) => home.stories.filter((story) => isWork(story) && isDeclared(story, home)));
  if (declared.length * 2 > work.length) {
    // Beside whole sections that are called tasks, a numbered table is only their data.
    const rivals = homes.every(({ isStory }) => isStory) ? count(({ kind }) => kind === "numbered section") : numbered;
    return rivals > Math.max(work.length, 2) || count((each) => each.isDeclared) >= Math.max(3, work.length / 2);
  }
  return (
    numbered >= Math.max(2, Math.min(homes.length, work.length / 4)) ||
    untaken.length >= Math.max(2, work.length / 2) ||
    storiesOf(found).filter(({ isClosing }) => isClosing).length > work.length * 2 ||
    isSideOfFile(homes, found, text)
  );
}

function isDeclared(story: Story, { isStory, scope }: Place): boolean {
  return isStory || !!scope.declaresWork || hasCode(story);
}

/** Phases beside sprints may be the same work twice, and a nameless section among boxes only a list of checks. */
function isOfTwoMinds(homes: Place[]): boolean {
  const sections = homes.filter(({ isStory }) => isStory).map(({ section }) => section);
  const words = sections.flatMap(({ task, numbering }) => (!task && numbering?.word.toLowerCase()) || []);
  const isNameless = sections.some(({ task, phase }) => !task && !phase);
  return new Set(words).size > 1 || (isNameless && sections.length < homes.length);
}

/** The stories come from one or two sections, which are little of the file. */
function isSideOfFile(homes: Place[], { places }: Survey, text: string): boolean {
  const sizeOf = (lines: Line[]) => lines.reduce((sum, line) => sum + line.text.length, 0);
  const rest = sizeOf(places.filter(({ scope }) => !scope.isReference).flatMap(({ loose }) => loose));
  const taken = sizeOf(homes.flatMap(({ section, isStory }) => (isStory ? linesUnder(section) : section.lines)));
  const own = taken - sizeOf(homes.flatMap(({ loose }) => loose));
  return homes.length <= 2 && text.length > SHORT && own < (own + rest) * LEAST_SHARE;
}

function untakenIn({ places, top }: Survey, words: Words): Untaken[] {
  const series = new Set(places.flatMap(({ section, isStory }) => (isStory ? [] : seriesIn(section))));
  const labelOf = ({ section }: Place) => (section.task ?? section.phase ?? section.numbering)?.label?.toLowerCase();
  const named = places
    .filter(({ section, holdsStories }) => holdsStories && section !== top && section.declaresWork)
    .map(labelOf);
  const aliases = places.flatMap(({ stories }) => stories.flatMap((story) => (hasCode(story) ? story.aliases : [])));
  const taken = new Set([...named, ...aliases.map((alias) => alias.toLowerCase())].filter(Boolean));

  const wordsOfWork = new Set(places.flatMap((each) => (each.holdsStories && each.section.numbering?.word) || []));

  const settled = new Set<Place | undefined>();
  return places.flatMap((place): Untaken[] => {
    const { section, scope, above } = place;
    const isDone =
      section !== top && (!!doneSignIn(` ${section.title}`, words) || words.is(headOf(section.title), "done"));
    const isExcused = !!scope.reasonToLeaveOut || section.isCriteria || isDone;
    const isRepeated = !place.holdsStories && taken.has(labelOf(place));
    if (place.isStory || isExcused || isRepeated || (above && settled.has(above))) {
      settled.add(place);
      return [];
    }
    const isAside = !!scope.isReference || !!scope.isBackground;
    if (section.heading && !place.holdsStories && (series.has(section) || section.task) && !section.isBackground) {
      settled.add(place);
      if (isAside && !section.declaresWork) return [];
      // Where "Day 3" has stories, "Day 1" is work as well.
      const isGap = wordsOfWork.has(section.numbering?.word ?? "");
      const isDeclared =
        (section.declaresWork || isGap) && !isAside && linesUnder(section).some(({ text }) => text.trim());
      return [{ kind: "numbered section", line: section.heading, place, isDeclared }];
    }
    const isDeclared = !isAside && section !== top && section.declaresWork && !place.holdsStories;
    return place.loose.flatMap((line) => {
      const kind = kindOf(line, words, taken);
      return kind && !(isAside && kind === "list item") ? { kind, line, place, isDeclared } : [];
    });
  });
}

function kindOf(line: Line, words: Words, taken: Set<string | undefined>): Kind | undefined {
  if (line.kind !== "prose" && line.kind !== "quote") return undefined;
  const text = line.text.slice(0, 500);
  if (A_STRAY_BOX.test(text) || A_NUMBERED_ROW.test(text) || A_TAG.test(text)) return "numbered line";
  const item = itemOn(line);
  if (item && item.indent > 1) return undefined;
  const { task, phase } =
    item || text.startsWith("**") ? namesOf((item?.words ?? text).replaceAll("**", ""), words) : {};
  const label = (task ?? phase)?.label;
  if (label && taken.has(label.toLowerCase())) return undefined;
  if (label && (!item || task)) return "numbered line";
  return item && "list item";
}

function describeTaken(homes: Place[], isByNumber: boolean): string {
  const sections = homes.filter(({ isStory }) => isStory).map(({ section }) => quoted(section.title));
  const lists = homes.filter(({ isStory }) => !isStory);
  const boxes = lists.flatMap(({ stories }) => stories.filter(isWork));
  const taken = [
    sections.length && `${plural(sections.length, "section")} (${firstFew(sections, 2).join(", ")})`,
    boxes.length && `${plural(boxes.length, "box", "boxes")}${under(lists)}`,
  ].filter(Boolean);
  return (taken.join(" and ") || "nothing") + (isByNumber ? ", only because they are numbered" : "");
}

function describeUntaken(untaken: Untaken[], text: string): string[] {
  return [...new Set(untaken.map(({ kind }) => kind))].map((kind) => {
    const all = untaken.filter((each) => each.kind === kind);
    const { offset = 0, text: first = "" } = all[0]?.line ?? {};
    const where = kind === "numbered section" ? "" : under(all.map(({ place }) => place));
    return `${plural(all.length, kind)}${where}, from line ${lineAt(text, offset)} (${quoted(first.replace(/^[\s#*+-]+/, ""))})`;
  });
}

function describeRest({ places }: Survey): string[] {
  const rest = places.filter(({ loose, stories }) => !stories.length && loose.some(({ text }) => text.trim()));
  return rest.length ? [`the text${under(rest) || " around them"}`] : [];
}

function under(places: Place[]): string {
  const titles = [...new Set(places.map(({ section }) => section.title))].filter(Boolean).map(quoted);
  return titles.length ? ` under ${firstFew(titles, 3).join(", ")}` : "";
}

function quoted(text: string): string {
  return `"${oneLine(text, 40)}"`;
}

/** Single lines, in a file that is otherwise clear. */
function strayWarnings({ places, top }: Survey, text: string): string[] {
  const strays = places.flatMap(({ section, scope, stories, loose }) => {
    if (scope.reasonToLeaveOut || scope.isReference) return [];
    const isAmongWork = stories.length > 0 || scope.isInPhase || (section !== top && section.namesWork);
    return loose.filter((line) => {
      if (line.kind !== "prose" && line.kind !== "quote") return false;
      return A_STRAY_BOX.test(line.text.slice(0, 500)) || (isAmongWork && isOrder(itemOn(line)?.words ?? ""));
    });
  });
  const warnings = strays
    .slice(0, 5)
    .map(
      (line) =>
        `Warning: line ${lineAt(text, line.offset)} looks like work, and is in no story: ${oneLine(line.text, 80)}`,
    );
  return strays.length > 5 ? [...warnings, `Warning: so do ${strays.length - 5} more lines.`] : warnings;
}

/** Boxes beside a file's phases or tasks may be a design's list, and no work. */
function sideWarnings(homes: Place[]): string[] {
  const isNamed = ({ isStory, scope }: Place) => isStory || (!!scope.declaresWork && !!scope.isInPhase);
  const side = homes.filter(
    (home) =>
      !home.scope.isInPhase &&
      home.stories.some(({ passes }) => !passes) &&
      !home.stories.some((story) => isDeclared(story, home) || story.parts.length),
  );
  if (!side.length || !homes.some(isNamed)) return [];
  const boxes = plural(side.flatMap(({ stories }) => stories.filter(isWork)).length, "box", "boxes");
  return [`Warning: also taken as stories, though in no phase or task: ${boxes}${under(side)}.`];
}

function tickWarnings(homes: Place[]): string[] {
  const open = homes.flatMap(({ stories }) => {
    const parts = new Set(stories.flatMap((story) => (story.passes ? story.parts : [])));
    return stories.filter((story) => parts.has(story.id) && !story.passes && isWork(story));
  });
  const boxes = plural(open.length, "empty box", "empty boxes");
  return open.length ? [`Warning: ${boxes} under a ticked one will be handed over. Tick what is done.`] : [];
}
