import { titleWritesFailingTests } from "../failing-tests.ts";
import { meansDone } from "../fields.ts";
import { idFrom, withoutTickNote } from "../identity.ts";
import { leftOutByStatus, leftOutByTitle } from "../left-out.ts";
import type { Mark, Story } from "../story.ts";
import { newStory } from "../story.ts";
import { bareTitle, phaseName, taskName } from "./headings.ts";
import type { Box } from "./item.ts";
import { boxesOn } from "./item.ts";
import type { Line, Section } from "./outline.ts";
import { linesUnder, textOfLines } from "./outline.ts";

const DONE_SIGN =
  /(?<=^#+) \[[xX]\]| \[[xX]\]| ?[✅✓✔]\ufe0f?| [([](?:[Dd]one|[Cc]ompleted?|DONE|COMPLETED?)[)\]]| (?:[—–-] )?(?:DONE|COMPLETED?)(?= ?\W{0,3}$)/;
const STATUS = /^(\s*(?:[-*] )?\**Status\**:\**[ \t]*)(\S.{0,80}?)[ \t]*$/i;

/** The story that a heading names. Its boxes are its criteria or its steps. */
export function headingStory(section: Section, heading: Line): Story {
  const { label, number, rest = bareTitle(section) } = taskName(section) ?? phaseName(section) ?? {};
  const title = ` ${rest}`.replace(DONE_SIGN, "").trim() || label || section.title;
  const lines = linesUnder(section);
  const boxes = boxesOn(lines);
  const needed = boxes.filter(({ box, words }) => !box.isOptional && !leftOutByTitle(words, box.isHalted));
  const status = statusIn(section.lines);
  const boxLines = new Set(boxes.map(({ line }) => line));
  const id = label?.replace(/[ #]+/g, "-") ?? idFrom(withoutTickNote(title));
  const struck = /^(\S+ ){0,3}~~.*~~/.test(section.title) ? "struck out" : undefined;
  return newStory({
    id,
    aliases: [label, number, id].filter((alias) => alias !== undefined),
    title,
    description: textOfLines(lines.filter((line) => !boxLines.has(line))),
    acceptanceCriteria: needed.map(({ words }) => words),
    text: textOfLines(lines),
    reasonToLeaveOut: struck ?? leftOutByTitle(rest) ?? leftOutByStatus(status?.word ?? ""),
    writesFailingTests: titleWritesFailingTests(title),
    offset: heading.offset,
    ...progressOf(heading, needed, status),
  });
}

interface Status {
  word: string;
  mark: Mark;
}

/** A sign on the heading says that it is done, whatever its boxes say. With no box and no status, we add one. */
function progressOf(heading: Line, boxes: { box: Box }[], status?: Status): Pick<Story, "passes" | "marks"> {
  const marks = boxes.map(({ box }) => box.mark);
  const sign = DONE_SIGN.exec(heading.text);
  const isTicked = boxes.length > 0 && boxes.every(({ box }) => box.isTicked);
  // A story that is done keeps a status such as "optional", which bears on how other stories are read.
  const staysAsItIs = (isTicked || !!sign) && !!leftOutByStatus(status?.word ?? "");
  const own = [...marks, ...(status && !staysAsItIs ? [status.mark] : [])];
  const at = (start: number, on: string, length = on.length, off = ""): Mark => {
    return { start: heading.offset + start, end: heading.offset + start + length, prefix: "", on, off };
  };
  if (sign) {
    const isBox = /^#+ \[/.test(heading.text) && sign[0].endsWith("]");
    return { passes: true, marks: [at(sign.index, sign[0], sign[0].length, isBox ? " [ ]" : ""), ...own] };
  }
  const empty = /^#+(?= \[ \])/.exec(heading.text);
  const passes = isTicked || meansDone(status?.word);
  if (empty) return { passes, marks: [at(empty[0].length, " [x]", 4, " [ ]"), ...own] };
  if (own.length) return { passes, marks: own };
  const end = heading.text.trimEnd().replace(/ #+$/, "").length;
  return { passes, marks: [at(end, " [x]", 0)] };
}

function statusIn(lines: Line[]): Status | undefined {
  const line = lines.find(({ kind, text }) => kind === "prose" && text.length < 200 && STATUS.test(text));
  const [, lead = "", value = ""] = STATUS.exec(line?.text ?? "") ?? [];
  if (!line) return undefined;
  const word = /\p{L}[\p{L} ']*\p{L}/u.exec(value)?.[0] ?? "";
  const start = line.offset + lead.length;
  const [on, off] = meansDone(word) ? [value, "Not started"] : ["Complete", value];
  return { word, mark: { start, end: start + value.length, prefix: "", on, off } };
}
