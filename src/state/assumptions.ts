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
  /** Of a marked one: what the agent names it by. */
  number?: number;
  /** Where the agent said that it no longer holds. */
  withdrawn?: Origin;
}

type Noted = Pick<Run, "assumptions" | "rollbacks">;

/** Those of work that has not been rolled back, unless later work that stands has made them untrue. */
export function standingAssumptions({ assumptions = [], rollbacks }: Noted): Assumption[] {
  const stands = (origin?: Origin) => !!origin && !isRolledBack(rollbacks, origin);
  return assumptions.filter((each) => stands(each) && !stands(each.withdrawn));
}

/** Work that is undone or set aside has put nothing right. */
export function withoutWithdrawals(
  assumptions: Assumption[] | undefined,
  isGone: (origin: Origin) => boolean,
): Assumption[] | undefined {
  return assumptions?.map((each) =>
    each.withdrawn && isGone(each.withdrawn) ? { ...each, withdrawn: undefined } : each,
  );
}

export function withAssumptions(
  run: Noted,
  { words, needs = [], withdraws = [] }: { words: string; needs?: string[]; withdraws?: number[] },
  where: Origin,
): Assumption[] {
  const withdrawn = standingAssumptions(run).filter(({ number }) => number && withdraws.includes(number));
  const earlier = (run.assumptions ?? []).map((each) =>
    withdrawn.includes(each) ? { ...each, withdrawn: where } : each,
  );
  const known = new Set(standingAssumptions({ ...run, assumptions: earlier }).map(({ text }) => text));
  const highest = Math.max(0, ...earlier.map(({ number = 0 }) => number));
  const fresh = (texts: string[]) =>
    [...new Set(texts)].filter((text) => !known.has(text)).map((text) => ({ text, ...where }));
  const all: Assumption[] = [
    ...earlier,
    ...fresh(needs).map((each, at) => ({ ...each, isMarked: true, number: highest + at + 1 })),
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
