import { LIMITS } from "../../common/limits.ts";
import { titleWritesFailingTests } from "../failing-tests.ts";
import { idFrom, withoutTickNote } from "../identity.ts";
import { leftOutByHeading, leftOutByTitle } from "../left-out.ts";
import type { Story } from "../story.ts";
import { newStory } from "../story.ts";
import type { Words } from "../words.ts";
import { bareTitle } from "./headings.ts";
import type { Box, Item } from "./item.ts";
import { itemOn, labelOn } from "./item.ts";
import type { Line } from "./outline.ts";
import { textOfLines } from "./outline.ts";

/** Nobody wraps a line before this. */
const WRAP_WIDTH = 40;

interface Entry {
  item: Item;
  story?: Story;
  /** The box's own line, and the lines after it that are no other story's. */
  lines: Line[];
  /** The entries that it is under. */
  above: Entry[];
}

export interface BoxList {
  stories: Story[];
  /** The lines that are in no story. */
  rest: Line[];
  /** The lines among those that hold no box either. */
  loose: Line[];
}

/**
 * Each box among some lines is a story, which waits for the boxes under it. Nesting goes by indentation alone, as
 * people write it, and by numbers: 1.1 is under 1.
 */
export function boxStories(lines: Line[], unique: (id: string) => string, words: Words): BoxList {
  const entries: Entry[] = [];
  const rest: Line[] = [];
  const numbered = new Map<string, Entry>();
  let path: Entry[] = [];
  let label: Entry[] = [];
  for (const line of lines) {
    const item = itemOn(line);
    const indent = item?.indent ?? line.text.search(/\S|$/);
    const isOutdented =
      ["prose", "quote"].includes(line.kind) && !!line.text.trim() && !(line.continues && isWrapped(path.at(-1), line));
    if (item?.box || isOutdented) path = path.filter((entry) => entry.item.indent < indent).slice(-LIMITS.nesting);
    const owner = path.findLast(({ story }) => story);
    if (item?.box) {
      const parent = owner ? undefined : numbered.get(item.alias?.replace(/\.\w+$/, "") ?? "");
      const isPart = parent && item.alias?.includes(".");
      const entry = {
        item,
        lines: [line],
        above: isPart ? [...parent.above, parent] : [...label, ...path],
        story: storyOf(item, item.box, unique, words),
      };
      entries.push(entry);
      if (item.alias) numbered.set(item.alias, entry);
      if (line.kind !== "comment") path.push(entry);
    } else if (owner) owner.lines.push(line);
    else {
      rest.push(line);
      const said = labelOn(line);
      if (item) path.push({ item, lines: [line], above: [] });
      else if (said) label = [{ item: { line, indent, words: said }, lines: [line], above: [] }];
    }
  }
  const holders = new Set(entries.flatMap(({ above }) => above.map(({ item }) => item.line)));
  for (const entry of entries) complete(entry, words);
  const loose = rest.filter((line) => !holders.has(line));
  return { stories: entries.flatMap(({ story }) => story ?? []), rest, loose };
}

function isWrapped(entry: Entry | undefined, line: Line): boolean {
  const before = entry?.story && entry.lines.at(-1)?.text.trimEnd();
  return !!before && !!line.continues && !itemOn(line) && before.length >= WRAP_WIDTH && !/[.:!?]$/.test(before);
}

function storyOf({ line, words: title, alias }: Item, box: Box, unique: (id: string) => string, words: Words): Story {
  const hidden = line.kind === "comment" ? "commented out" : undefined;
  return newStory({
    id: unique(idFrom(withoutTickNote(hidden ? `<!-- ${title}` : title))),
    aliases: alias ? [alias] : [],
    title,
    passes: box.isTicked && (!hidden || words.isFirstEdition),
    reasonToLeaveOut: hidden ?? (box.isOptional ? "optional" : leftOutByTitle(title, words, box.isHalted)),
    offset: line.offset,
    marks: [box.mark],
  });
}

/** Takes in the lines under a box, and what it stands under. */
function complete(entry: Entry, words: Words): void {
  const { story, above } = entry;
  if (!story) return;
  const [first, ...body] = entry.lines;
  let last = first;
  while (body[0] && last && isWrapped({ ...entry, lines: [last] }, body[0])) {
    last = body.shift();
    story.title += ` ${last?.text.trim()}`;
  }
  const prose = body.filter(({ kind, text }) => kind === "prose" && text.trim());
  story.acceptanceCriteria = prose.map((line) => itemOn(line)?.words ?? line.text.trim());
  story.text = textOfLines(body);
  story.writesFailingTests = titleWritesFailingTests(story.title, story.text);
  story.context = above.map(({ story: parent, item }) =>
    parent ? `${parent.title}\n${parent.text ?? ""}`.trim() : item.words,
  );

  const parent = above.findLast((each) => each.story)?.story;
  const heads = above
    .filter((each) => !each.story)
    .map(({ item }) => leftOutByHeading(bareTitle({ title: item.words.replaceAll("*", "") }), words));
  story.reasonToLeaveOut ??= (parent?.passes ? undefined : parent?.reasonToLeaveOut) ?? heads.find(Boolean);
  if (!parent) return;
  parent.dependsOn.push(story.id);
  parent.parts.push(story.id);
  parent.confirmsOnly = true;
}
