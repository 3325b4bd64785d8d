import { proseLines } from "../common/markdown.ts";
import { oneLine } from "../common/text.ts";
import { withoutPromises } from "./reply.ts";
import type { Run } from "./run.ts";
import { isRolledBack, type Origin } from "./undone.ts";

const KEPT = 12;
const HEADING = /^\W*assumptions?( made)?\W*$/i;
const SAYS_SO = /\b(I|we)(['’]ve| have| am|['’]m)? assum|^\W*assum(ed|ing|ption)\b|\bon the assumption\b/i;
const SAYS_NOT = /^\W*assumptions?\W+(none|n\/a)\b|\bassumed nothing\b/i;

export interface Assumption extends Origin {
  text: string;
}

type Noted = Pick<Run, "assumptions" | "rollbacks">;

/** Those of work that has not been rolled back. */
export function standingAssumptions({ assumptions = [], rollbacks }: Noted): Assumption[] {
  return assumptions.filter((each) => !isRolledBack(rollbacks, each));
}

export function withAssumptions(run: Noted, { words }: { words: string }, where: Origin): Assumption[] {
  const known = new Set(standingAssumptions(run).map(({ text }) => text));
  const fresh = [...new Set(assumedIn(words))].filter((text) => !known.has(text));
  return [...(run.assumptions ?? []), ...fresh.map((text) => ({ text, ...where }))].slice(-KEPT);
}

/** They are found by their words, in English. */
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
