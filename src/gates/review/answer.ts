import { parse } from "jsonc-parser";
import * as z from "zod/mini";
import { oneLine, plain, unixLines } from "../../common/text.ts";
import { findTags } from "../../rules/tags.ts";
import type { Criterion } from "../../state/review.ts";

// Reads a reviewer's reply. A part that is missing or misshapen counts as not said.

const MOST_LISTED = 200;

const lenient = <T>(schema: z.ZodMiniType<T>) => z.catch(z.optional(schema), undefined);
const listOf = <T>(item: z.ZodMiniType<T>) =>
  z.pipe(
    z.optional(z.unknown()),
    z.transform((value): T[] =>
      [value]
        .flat()
        .slice(0, MOST_LISTED)
        .flatMap((each) => z.safeParse(item, each).data ?? []),
    ),
  );
/** A model may give an object where a sentence was asked for. */
const SENTENCE = z.union([
  z.string(),
  z.pipe(
    z.record(z.string(), z.unknown()),
    z.transform((parts) => Object.values(parts).join(" — ")),
  ),
]);
const NUMBER = lenient(z.coerce.number());

const FORM = z.object({
  criteria: listOf(z.object({ n: NUMBER, text: lenient(z.string()), status: z.string(), shownBy: listOf(z.string()) })),
  doubts: listOf(z.object({ n: NUMBER, askedFor: z.boolean(), why: lenient(z.string()) })),
  objections: listOf(SENTENCE),
  notes: listOf(SENTENCE),
});

export interface ReviewerAnswer extends z.infer<typeof FORM> {
  /** Undefined if it gave none. */
  verdict?: string;
  /** What it said besides. */
  words: string;
}

export interface Finding {
  text: string;
  status: Criterion["status"];
  names: string[];
}

export function readReview(reply: string, sent: string): ReviewerAnswer {
  const verdicts = findTags(reply, "verdict", sent).flatMap((tag) => (tag.meant ? tag.text : []));
  const text = plain(
    unixLines(reply)
      .replaceAll(sent.trim(), "")
      .replace(/<verdict>\s*\w+\s*<\/verdict>/g, ""),
  );
  const blocks = [
    ...text.matchAll(
      /(?:^ *```\w*\s*)?(\{\s*"(?:criteria|doubts|objections|notes)"[\s\S]*?\})(?:\s*^ *```|\s*$(?![\s\S]*\}))/gm,
    ),
  ];
  const [block = "", json = "{}"] = blocks.at(-1) ?? [];
  const form = z.safeParse(FORM, parse(json)).data ?? z.parse(FORM, {});
  return {
    ...form,
    verdict: ["REVISE", "SHIP"].find((word) => verdicts.includes(word)),
    words: text.replace(block, "").trim(),
  };
}

/** One for each of the `given` criteria, or with none, for each that the reviewer listed. */
export function findingsIn({ criteria }: ReviewerAnswer, given: string[]): Finding[] {
  const findings = criteria.map(({ n, text = "", status, shownBy }, at) => ({
    number: n ?? at + 1,
    text: oneLine(text, 500),
    status: statusOf(status),
    names: shownBy.filter((name) => !/^\W*(none|n\/a)?\W*$/i.test(name)),
  }));
  if (!given.length) return findings.filter(({ text }) => text);
  return given.map((text, at) => ({
    status: "unreviewed",
    names: [],
    ...findings.find(({ number }) => number === at + 1),
    text,
  }));
}

function statusOf(said: string): Criterion["status"] {
  const words = said.toLowerCase().replace(/[^a-z]/g, "");
  return words === "met" ? "met" : /^(not|un|part)/.test(words) && words.endsWith("met") ? "not met" : "cannot tell";
}
