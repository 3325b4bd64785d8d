import { proseLines } from "../common/markdown.ts";
import { oneLine } from "../common/text.ts";
import { withoutPromises } from "./reply.ts";

const KEPT = 12;
const HEADING = /^\W*assumptions?( made)?\W*$/i;
const SAYS_SO = /\b(I|we)(['’]ve| have| am|['’]m)? assum|^\W*assum(ed|ing|ption)\b|\bon the assumption\b/i;
const SAYS_NOT = /^\W*assumptions?\W+(none|n\/a)\b|\bassumed nothing\b/i;

export interface Assumption {
  text: string;
  iteration: number;
  story?: string;
}

/** The footer asks the agent to note what it assumed. Those are found by their words, in English. */
export function withAssumptions(earlier: Assumption[], words: string, where: Omit<Assumption, "text">): Assumption[] {
  if (!/assum/i.test(words)) return earlier;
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
  const texts = found.map((text) => oneLine(withoutPromises(text), 300)).filter((text) => !/^(none)?\.?$/i.test(text));
  const fresh = [...new Set(texts)].filter((text) => !earlier.some((each) => each.text === text));
  return [...earlier, ...fresh.map((text) => ({ text, ...where }))].slice(-KEPT);
}
