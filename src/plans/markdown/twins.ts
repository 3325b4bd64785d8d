import { essence } from "../../common/text.ts";
import { withoutTickNote } from "../identity.ts";
import { FOR_A_PERSON } from "../left-out.ts";
import type { Story } from "../story.ts";
import type { Words } from "../words.ts";
import { bareTitle, namesOf } from "./headings.ts";
import { linesUnder, textOfLines } from "./outline.ts";
import type { Place, Survey } from "./survey.ts";

// A box and a section that name the same thing are one story.

export function joinTwins({ places, top }: Survey, words: Words): void {
  const sections = places.filter(({ section }) => section.heading && section !== top && !section.isCriteria);
  if (!sections.length) return;
  const byName = onlyBearers(sections, ({ section }) => keysOf(section.title, words));
  const joined = new Map<Place, { box: Story; home: Place }[]>();
  // A list of manual tests may name every task, and does not make them a person's.
  for (const home of places.filter(({ isStory, scope }) => !isStory && scope.reasonToLeaveOut !== FOR_A_PERSON)) {
    for (const box of home.stories) {
      const twin = keysOf(box.title, words)
        .map((key) => byName.get(key))
        .find(Boolean);
      if (twin && !isWithin(home, twin)) joined.set(twin, [...(joined.get(twin) ?? []), { box, home }]);
    }
  }
  const indexBoxes = new Set([...joined.values()].flat().map(({ box }) => box));
  for (const [twin, [first, second]] of joined) {
    // "Write the tests" in every phase is not the section of that name.
    if (!first || second) continue;
    if (twin.isStory) joinStory(first.box, first.home, twin);
    else if (twin.holdsStories)
      joinGroup(
        first.box,
        storiesWithin(twin, places).filter((story) => !indexBoxes.has(story)),
      );
    else takeText(first.box, twin, places);
  }
}

/** What a title may be known by: its words without their number, and a label such as "Task 2". */
function keysOf(text: string, words: Words): string[] {
  const title = bareTitle({ title: withoutTickNote(text.replace(/\*\*|\[[ xX]\]|\]\(#[^)]*\)/g, "")) });
  const { task, phase, numbering } = namesOf(title, words);
  const name = task ?? phase ?? numbering;
  const label = name?.label === name?.number && !task ? "" : essence(name?.label?.replaceAll(".", "dot") ?? "");
  const keys = [essence(name?.rest ?? title), label && `#${label}`];
  return keys.filter(Boolean).map((key) => key.toLowerCase());
}

/** Each key that only one of some things has. */
function onlyBearers<Thing>(things: Thing[], keys: (thing: Thing) => string[]): Map<string, Thing | undefined> {
  const bearers = new Map<string, Thing | undefined>();
  for (const thing of things) for (const key of keys(thing)) bearers.set(key, bearers.has(key) ? undefined : thing);
  return bearers;
}

function isWithin(place: Place | undefined, outer: Place): boolean {
  return !!place && (place === outer || isWithin(place.above, outer));
}

/** The section's story takes the box for a mark. */
function joinStory(box: Story, home: Place, { stories: [story] }: Place): void {
  if (!story) return;
  home.stories = home.stories.filter((each) => each !== box);
  // A heading needs no sign of ours when it has a box.
  story.marks = [...box.marks, ...story.marks.filter(({ start, end }) => start < end)];
  story.passes ||= box.passes;
  story.reasonToLeaveOut ??= box.reasonToLeaveOut;
  story.text = [box.text, story.text].filter(Boolean).join("\n");
  story.dependsOn.push(...box.dependsOn);
  story.parts.push(...box.parts);
  const swap = (id: string) => (id === box.id ? story.id : id);
  for (const other of home.stories) {
    other.dependsOn = other.dependsOn.map(swap);
    other.parts = other.parts.map(swap);
    if (box.parts.includes(other.id)) other.context.push(story.text);
  }
}

function storiesWithin(outer: Place, places: Place[]): Story[] {
  return places.filter((place) => isWithin(place, outer)).flatMap(({ stories }) => stories);
}

/** The box stands for the stories in the section, and waits for them. */
function joinGroup(box: Story, members: Story[]): void {
  const ids = members.filter(({ isClosing }) => !isClosing).map(({ id }) => id);
  box.dependsOn.push(...ids);
  box.parts.push(...ids);
  box.confirmsOnly ||= ids.length > 0;
}

function takeText(box: Story, twin: Place, places: Place[]): void {
  box.text = [box.text, textOfLines(linesUnder(twin.section))].filter(Boolean).join("\n");
  for (const place of places.filter((each) => isWithin(each, twin)))
    Object.assign(place, { holdsStories: true, loose: [], preamble: "" });
}
