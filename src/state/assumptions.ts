import { proseLines } from "../common/markdown.ts";
import { oneLine } from "../common/text.ts";
import { withoutNeeds, withoutPromises } from "./reply.ts";
import type { Run } from "./run.ts";
import { isRolledBack, type Origin } from "./undone.ts";

const ASSUMED_KEPT = 12;
const MARKED_KEPT = 30;
const HEADING = /^\W*assumptions?( made)?\W*$/i;
const SAYS_SO = /\b(I|we)(['’]ve| have| am|['’]m)? assum|^\W*assum(ed|ing|ption)\b|\bon the assumption\b/i;
const SAYS_NOT = /^\W*assumptions?\W+(none|n\/a)\b|\bassumed nothing\b/i;

/** Something that the agent has said, and that a person should know. */
export interface Assumption extends Origin {
  text: string;
  /** The agent marked it with the tag. The others are found by their words. */
  isMarked?: boolean;
}

type Noted = Pick<Run, "assumptions" | "rollbacks">;

/** Those of work that has not been rolled back. */
export function standingAssumptions({ assumptions = [], rollbacks }: Noted): Assumption[] {
  return assumptions.filter((each) => !isRolledBack(rollbacks, each));
}

export function withAssumptions(
  run: Noted,
  { words, needs = [] }: { words: string; needs?: string[] },
  where: Origin,
): Assumption[] {
  const known = new Set(standingAssumptions(run).map(({ text }) => text));
  const fresh = (texts: string[]) =>
    [...new Set(texts)].filter((text) => !known.has(text)).map((text) => ({ text, ...where }));
  const all: Assumption[] = [
    ...(run.assumptions ?? []),
    ...fresh(needs).map((each) => ({ ...each, isMarked: true })),
    ...fresh(assumedIn(withoutNeeds(words))),
  ];
  return [
    ...all.filter(({ isMarked }) => isMarked).slice(-MARKED_KEPT),
    ...all.filter(({ isMarked }) => !isMarked).slice(-ASSUMED_KEPT),
  ];
}

/** For an agent that does not use the tag. It works only in English. */
function assumedIn(words: string): string[] {
  if (!/assum/i.test(words)) return [];
  const found: string[] = [];
  let isListed = false;
  for (const { text: line } of proseLines(words)) {
    const item = /^\s*(?:[-*•]|\d+[.)]) (.*)/.exec(line)?.[1];
    if (isListed && item) found.push(item);
    else {
      isListed = HEADING.test(line);
      const sentences = isListed ? [] : (item ?? line).split(/(?<=[.!?])\s+(?=\p{Lu})/u);
      found.push(...sentences.filter((sentence) => SAYS_SO.test(sentence) && !SAYS_NOT.test(sentence)));
    }
  }
  return found.map((text) => oneLine(withoutPromises(text), 300)).filter((text) => !/^(none)?\.?$/i.test(text));
}
