import { firstFew, lineAt, oneLine, plural } from "../../common/text.ts";
import type { PlanFile, Story, Unsure } from "../story.ts";
import { itemOn } from "./item.ts";
import { linesUnder, sectionsIn } from "./outline.ts";
import { isKnownFormat, isRegular, shapesIn } from "./shapes.ts";
import { isWork, type Place, type Survey, storiesOf } from "./survey.ts";
import { signsOfDone, type Untaken, untakenIn } from "./untaken.ts";

// A reading is in doubt until the file gives reason to be sure of it.

/** Of a file's boxes, list items and sections, the share that may be in no story. */
const MOST_UNTAKEN = 0.1;

export function doubtOf(found: Survey, { text, words, reading }: PlanFile): Unsure | undefined {
  const homes = found.places.filter(({ stories }) => stories.some(isWork));
  const shapes = shapesIn(homes);
  const rest = untakenIn(found, words);
  // A format that we know has chapters of design around its tasks, though not more numbered ones than tasks.
  const chapters = rest.filter(({ kind }) => kind === "numbered section");
  const isKnown = isKnownFormat(shapes) && chapters.length <= Math.max(2, storiesOf(found).length);
  const weighed = isKnown ? rest.filter(({ isWork }) => isWork) : rest;
  const untaken = [...weighed, ...signsOfDone(found, words)];
  if (!reading.byNumber && homes.length && isRegular(shapes) && isAccountedFor(found, homes, untaken)) return undefined;

  const taken = [...shapes].map(([shape, stories]) => describeTaken(shape, stories, homes));
  const why = reading.byNumber ? ", only because they are numbered" : shapes.size > 1 ? ", which are not alike" : "";
  const notTaken = untaken.length ? describeUntaken(untaken, text) : describeRest(found);
  return { taken: (firstFew(taken, 4).join(" and ") || "nothing") + why, notTaken };
}

function isAccountedFor(found: Survey, homes: Place[], untaken: Untaken[]): boolean {
  if (untaken.some(({ isWork }) => isWork)) return false;
  const taken = homes.reduce((sum, home) => sum + partsIn(home), 0);
  const checks = storiesOf(found).filter(({ isClosing }) => isClosing).length;
  return untaken.length <= (taken + untaken.length) * MOST_UNTAKEN && checks <= taken * 2;
}

/** How many boxes, list items and sections a place's stories account for. */
function partsIn({ isStory, section, stories }: Place): number {
  if (!isStory) return stories.filter(isWork).length;
  return sectionsIn(section).length + linesUnder(section).filter((line) => itemOn(line)?.indent === 0).length;
}

function describeTaken(shape: string, stories: Story[], homes: Place[]): string {
  const own = new Set(stories);
  const places = homes.filter((home) => home.stories.some((story) => own.has(story)));
  if (shape === "question") return `${plural(stories.length, "question")}${under(places)}`;
  if (!places[0]?.isStory) return `${plural(stories.length, "box", "boxes")}${under(places)}`;
  const titles = places.map(({ section }) => quoted(section.title));
  return `${plural(titles.length, "section")} (${firstFew(titles, 2).join(", ")})`;
}

/** What is plainly work comes first. */
function describeUntaken(untaken: Untaken[], text: string): string[] {
  const sorted = untaken.toSorted((one, other) => Number(other.isWork) - Number(one.isWork));
  return [...new Set(sorted.map(({ kind }) => kind))].map((kind) => {
    const all = sorted.filter((each) => each.kind === kind);
    const where = under(all.map(({ place }) => place));
    if (kind === "text") return `the text${where || " around them"}`;
    const { offset = 0, text: first = "" } = all[0]?.line ?? {};
    const example = quoted(first.replaceAll("**", "").replace(/^[\s#*+-]+/, ""));
    return `${plural(all.length, kind)}${kind === "numbered section" ? "" : where}, from line ${lineAt(text, offset)} (${example})`;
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
