import { orUndefined } from "../../common/errors.ts";
import type { Mark } from "../story.ts";
import type { Line } from "./outline.ts";
import { linesUnder, outlineOf } from "./outline.ts";

const ITEM = /^(\s*)(?:([-*+•–])|(\d{1,9})[.)])\s+(?:\[( ?[^\]]? ?)\](?![(:])(\*(?=\s))?)?(.*)/su;
const OWN_ID =
  /^[*_[]*(T\d{2,}[a-z]?|[A-Z][A-Z\d]{0,9}-\d+(?:\.\d+)*|\d{1,4}(?:\.\d{1,4})+[a-z]?|\d{1,4}(?=[.)] ))(?![\w-])/;

const VERBS =
  "add|build|create|implement|fix|write|update|remove|delete|refactor|rename|move|migrate|replace|set up|wire";
const AN_ORDER = new RegExp(String.raw`^[\W\d]*(${VERBS})\b`, "i");

/** A line of a list. */
export interface Item {
  line: Line;
  indent: number;
  words: string;
  box?: Box;
  /** The file's own name for it: T001, 1.2, or its number in the list. */
  alias?: string;
}

export interface Box {
  mark: Mark;
  isTicked: boolean;
  /** Neither empty nor ticked, as in [-]. */
  isHalted: boolean;
  /** Kiro stars those. */
  isOptional: boolean;
}

export function itemOn(line: Line): Item | undefined {
  if (line.kind === "code" || line.kind === "quote") return undefined;
  const text = line.kind === "comment" ? line.text.replace("<!--", "    ").replace(/-->.*/, "") : line.text;
  const [, margin, , number, inside, star, rest = ""] = ITEM.exec(text) ?? [];
  const sign = inside?.trim() ?? "";
  // A letter or a digit is a label or a footnote.
  const isBox = inside !== undefined && !/[^\P{L}x]|\p{N}/u.test(sign.toLowerCase());
  const words = (isBox || inside === undefined ? rest : `[${inside}]${rest}`).trim();
  if (margin === undefined || !words) return undefined;
  const item = { line, indent: margin.length, words, alias: OWN_ID.exec(words)?.[1] ?? number };
  if (!isBox) return item;
  const start = line.offset + text.indexOf("[") + 1;
  const isTicked = /[x✓✔✅]/i.test(sign);
  const mark = {
    start,
    end: start + inside.length,
    prefix: "",
    on: isTicked ? inside : "x",
    off: isTicked ? " " : inside,
  };
  return { ...item, box: { mark, isTicked, isHalted: !!sign && !isTicked, isOptional: !!star } };
}

/** The boxes that are not commented out. */
export function boxesOn(lines: Line[]): (Item & { box: Box })[] {
  const items = lines.filter(({ kind }) => kind === "prose").map(itemOn);
  return items.filter((item): item is Item & { box: Box } => !!item?.box);
}

/** A label such as "**Acceptance criteria:**", which heads what follows without being a heading. */
export function labelOn({ kind, text }: Line): string | undefined {
  const line = text.trim();
  const isLabel = kind === "prose" && line.length < 200 && /^(\*\*[^*]+\*\*:?|\p{L}[^.]*:)$/u.test(line);
  return isLabel ? line.replace(/\*\*/g, "").replace(/:$/, "") : undefined;
}

/** What the boxes in some text say. One that is struck off says nothing. */
export function boxWordsIn(text: string): string[] {
  const lines = orUndefined(() => linesUnder(outlineOf(text, "The task", true))) ?? [];
  const wrapped = (at: number): string[] => {
    const next = lines[at + 1];
    return next?.continues && !itemOn(next) ? [next.text.trim(), ...wrapped(at + 1)] : [];
  };
  return boxesOn(lines).flatMap(({ line, words, box }) =>
    box.isHalted ? [] : [words, ...wrapped(lines.indexOf(line))].join(" "),
  );
}

/** Whether some words tell the reader to change something. */
export function isOrder(words: string): boolean {
  return AN_ORDER.test(words);
}
