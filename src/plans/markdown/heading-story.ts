import { capitalized } from "../../common/text.ts";
import { titleWritesFailingTests } from "../failing-tests.ts";
import { meansDone } from "../fields.ts";
import { idFrom, withoutTickNote } from "../identity.ts";
import { leftOutByStatus, leftOutByTitle } from "../left-out.ts";
import type { Mark, Story } from "../story.ts";
import { newStory } from "../story.ts";
import type { Words } from "../words.ts";
import { bareTitle, type Heading } from "./headings.ts";
import { boxesOn } from "./item.ts";
import type { Line } from "./outline.ts";
import { linesUnder, textOfLines } from "./outline.ts";
import { type Steps, stepsIn } from "./steps.ts";

const DONE_SIGN =
  /(?<=^#+) \[[xX]\]| \[[xX]\]| ?[✅✓✔]\ufe0f?| [([](?:[Dd]one|[Cc]ompleted?|DONE|COMPLETED?)[)\]]| (?:[—–-] )?(?:DONE|COMPLETED?)(?= ?\W{0,3}$)/;
const BRACKETED = / ?[([（【](\p{L}{1,12})[)\]）】]/gu;
const FIELD = /^(\s*(?:[-*] )?\**(\p{L}+)\** ?[:：]\**[ \t]*)(\S.{0,80}?)[ \t]*$/u;

/** The story that a heading names. Its boxes are its criteria or its steps. */
export function headingStory(section: Heading, heading: Line, words: Words): Story {
  const { label, number, rest = bareTitle(section) } = section.task ?? section.phase ?? {};
  const title = ` ${rest}`.replace(doneSignIn(` ${rest}`, words)?.[0] ?? "", "").trim() || label || section.title;
  const lines = linesUnder(section);
  const boxes = boxesOn(lines);
  const steps = stepsIn(section, words);
  const status = statusIn(section.lines, words);
  const boxLines = new Set(boxes.map(({ line }) => line));
  const id = label?.replace(/[ #]+/g, "-") ?? idFrom(withoutTickNote(title));
  const struck = /^(\S+ ){0,3}~~.*~~/.test(section.title) ? "struck out" : undefined;
  return newStory({
    id,
    aliases: [label, number, id].filter((alias) => alias !== undefined),
    title,
    description: textOfLines(lines.filter((line) => !boxLines.has(line))),
    acceptanceCriteria: steps.criteria,
    text: textOfLines(lines),
    reasonToLeaveOut: struck ?? leftOutByTitle(rest, words) ?? leftOutByStatus(status?.word ?? "", words),
    writesFailingTests: titleWritesFailingTests(title),
    offset: heading.offset,
    ...progressOf(heading, steps, status, words),
  });
}

interface Status {
  word: string;
  mark: Mark;
}

/** A sign on the heading says that it is done, whatever its boxes say. With no box and no status, we add one. */
function progressOf(
  heading: Line,
  { marks, isTicked }: Steps,
  status: Status | undefined,
  words: Words,
): Pick<Story, "passes" | "marks"> {
  const sign = doneSignIn(heading.text, words);
  // A story that is done keeps a status such as "optional", which bears on how other stories are read.
  const staysAsItIs = (isTicked || !!sign) && !!leftOutByStatus(status?.word ?? "", words);
  const own = [...marks, ...(status && !staysAsItIs ? [status.mark] : [])];
  const at = (start: number, on: string, length = on.length, off = ""): Mark => {
    return { start: heading.offset + start, end: heading.offset + start + length, prefix: "", on, off };
  };
  if (sign) {
    const isBox = /^#+ \[/.test(heading.text) && sign[0].endsWith("]");
    return { passes: true, marks: [at(sign.index, sign[0], sign[0].length, isBox ? " [ ]" : ""), ...own] };
  }
  const empty = /^#+(?= \[ \])/.exec(heading.text);
  const passes = isTicked || meansDone(status?.word, words);
  if (empty) return { passes, marks: [at(empty[0].length, " [x]", 4, " [ ]"), ...own] };
  if (own.some(({ manualStep }) => !manualStep)) return { passes, marks: own };
  const end = heading.text.trimEnd().replace(/ #+$/, "").length;
  return { passes, marks: [at(end, " [x]", 0), ...own] };
}

export function doneSignIn(text: string, words: Words): RegExpExecArray | undefined {
  return DONE_SIGN.exec(text) ?? [...text.matchAll(BRACKETED)].find(([, word = ""]) => words.is(word, "done"));
}

function statusIn(lines: Line[], words: Words): Status | undefined {
  for (const { kind, text, offset } of lines) {
    const [, lead = "", key = "", value = ""] = (kind === "prose" && text.length < 200 && FIELD.exec(text)) || [];
    if (key.toLowerCase() !== "status" && !words.is(key, "status")) continue;
    const word = /\p{L}[\p{L} ']*\p{L}/u.exec(value)?.[0] ?? "";
    const start = offset + lead.length;
    const [on, off] = meansDone(word, words) ? [value, "Not started"] : [capitalized(words.doneBeside(key)), value];
    return { word, mark: { start, end: start + value.length, prefix: "", on, off } };
  }
  return undefined;
}
