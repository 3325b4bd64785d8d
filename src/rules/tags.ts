import { proseLines } from "../common/markdown.ts";
import { collapse, oneLine, unixLines } from "../common/text.ts";

export interface Tag {
  text: string;
  /** False for a tag that is only quoted, declined or put off. */
  meant: boolean;
}

const SAY = String.raw`(?:output|emit|print|say|said|claim|declar|signal|writ|wrote|giv|us[ei]|includ|send|return|put|mak|issu|provid|repl|respond|mark|report|add|end)\w*`;
const NOT = String.raw`(?:\b(?:not|never|cannot|unable|refus\w+|without|avoid\w*|instead of|rather than|too (?:early|soon)|no (?:reason|basis))|n['’]t)`;
const WILL = String.raw`(?:\b(?:will|would|should|shall|going to|plan to|intend to|supposed to|need to|must)|['’](?:ll|d))`;
const IF = String.raw`\b(?:if|when|after|before|once)\b`;

/** Tried on a sentence in which § stands for the tag. */
const DECLINES = [
  String.raw`${NOT}(?:\s+\S+){0,4}?\s+${SAY}(?:\s+[^\s,;]+){0,4}?[\s:,]*§`,
  String.raw`${NOT}(?:\s+\S+){0,4}?\s+${SAY}\s+(?:it|that|this|the (?:\w+ )?(?:tag|promise))\b`,
  String.raw`(?:${NOT}|\bno)\s+(?:(?:a|the|yet|quite|really|ready for|time for)\s+){0,3}§`,
  String.raw`\b(?:withh[oe]ld\w*|h[oe]ld(?:ing)? (?:off|back)|premature\w*|a lie|yet|later|until|unless|as soon as|for example|e\.g)\b`,
  String.raw`§\s*(?:tag |promise )?(?:(?:is|was|would|will|does|can|should|must)(?: ?not|n['’]t| be (?:false|wrong|untrue)| false| wait)|won['’]t|has to wait)`,
  String.raw`\b(?:tag|promise|marker|phrase)\b[^§:]*\b(?:is|was|reads)\W*§`,
  String.raw`§[^§]*(?:${IF}|\bnext\b)`,
  String.raw`^\W*(?:only )?(?:if|when|once)\b`,
  String.raw`(?:${IF}|\bthen\b|\bnext\b)[^§]*(?:${WILL}|\bcan)\b[^§]*§`,
  String.raw`${WILL}\b[^§]*(?:${IF}|\bthen\b)[^§]*§`,
  String.raw`\b(?:before|once|only (?:if|when|after))\b[^§]*\b${SAY}[^§]{0,30}§`,
  "(?:不|别|未|没有?|无法|勿|暂缓)[^，,§]{0,6}(?:输出|说|给出|声明|宣布|写|发|返回|打印|标记|回复|使用)",
  "(?:不是|不算|还不|尚未|还没)[^，,§]{0,4}§|如果|一旦|只有|直到|除非|才[能会可]?[^，,]{0,4}(?:输出|§)|稍后|暂时|例如",
  "(?:等|待|之后|以后|后|时)[^§]{0,20}(?:再|才|将|会|就)[^§]{0,10}§",
].join("|");

/** Words that take back a promise, but not a BLOCKED. */
const UNFINISHED = [
  String.raw`${NOT}(?:\s+\w+)?\s+(?:done|finished|completed?|ready|there|passing|green)\W*§`,
  String.raw`\b(?:incomplete|unfinished|to ?do|still (?:failing|broken|red|open))\W*§`,
  "(?:未|没有?|不算)(?:完成|做完|通过)\\W*§",
].join("|");

const WORD = /[\p{L}\p{N}]/u;
const SENTENCE_END = /(?<!\be\.g)[.!?]\s|[。！？]/;

/** The promises in a reply. One is meant only where it stands as a statement, and is not declined. */
export function findPromises(reply: string, sent = ""): Tag[] {
  return findTags(reply, "promise", sent, (text, before, after) => {
    if (isInSentence(before, after) || isStep(before)) return false;
    return isBlocked(text) || !new RegExp(UNFINISHED, "i").test(sentenceAround(before, after));
  });
}

export function isBlocked(promise: string): boolean {
  return /^BLOCKED(?![\p{L}\p{N}])/u.test(promise);
}

/** What the agent has marked for a person. A tag that is only spoken of, or holds no words, marks nothing. */
export function findNeeds(reply: string, sent = ""): string[] {
  return placeTags(reply, "needs-you", sent)
    .filter(({ text, before, after }) => before !== undefined && !isSpokenOf(before, after) && WORD.test(text))
    .filter(({ text }) => !/^\W*(none|nothing|n\/a)\W*$/i.test(text))
    .map(({ text }) => oneLine(text, 600));
}

/** The numbers of the earlier notes that the agent takes back. */
export function findWithdrawals(reply: string, sent = ""): number[] {
  return placeTags(reply, "withdraw", sent)
    .filter(({ before, after }) => before !== undefined && !isSpokenOf(before, after))
    .flatMap(({ text }) => text.match(/\d+/g)?.map(Number) ?? []);
}

/** Every `<name>…</name>` in a reply. `stands` gets the rest of its line. */
export function findTags(
  reply: string,
  name: string,
  sent = "",
  stands = (_text: string, _before: string, _after: string) => true,
): Tag[] {
  return placeTags(reply, name, sent).map(({ text, before, after }) => ({
    text,
    meant: before !== undefined && !isDeclined(before, after) && stands(text, before, after),
  }));
}

/** A tag with the rest of its line. In a code block or a quotation, it has no `before`. */
interface PlacedTag {
  text: string;
  before?: string;
  after: string;
}

/** Leaves out a verbatim echo of what we sent. */
function placeTags(reply: string, name: string, sent: string): PlacedTag[] {
  const echo = unixLines(sent).trim();
  const text = echo ? unixLines(reply).replaceAll(echo, "") : unixLines(reply);
  const matches = [...text.matchAll(new RegExp(`<${name}>((?:(?!</?${name}>)[^]){0,2000})</${name}>`, "g"))];
  if (!matches.length) return [];
  const prose = proseLines(text);
  let line = prose.next().value;
  return matches.slice(-100).map(({ 0: whole, 1: inner = "", index }) => {
    while (line && line.offset + line.text.length <= index) line = prose.next().value;
    const before = line && line.offset <= index ? text.slice(line.offset, index).slice(-2000) : undefined;
    const [after = ""] = text.slice(index + whole.length, index + whole.length + 300).split("\n");
    return { text: collapse(inner), before, after };
  });
}

function isDeclined(before: string, after: string): boolean {
  if (isAlone(before, after)) return false;
  return isSpokenOf(before, after) || new RegExp(DECLINES, "i").test(sentenceAround(before, after));
}

function isAlone(before: string, after: string): boolean {
  return !WORD.test(before.replace(/^\s*\d+[.)]/, "") + after);
}

/** In a code span, among other words. */
function isSpokenOf(before: string, after: string): boolean {
  return !isAlone(before, after) && (before.match(/`+/g)?.length ?? 0) % 2 === 1 && after.includes("`");
}

/** With § for the tag. */
function sentenceAround(before: string, after: string): string {
  const sentence = `${before.slice(-300).split(SENTENCE_END).at(-1)}§${after.split(SENTENCE_END)[0]}`;
  return sentence.replace(/[*_"“”]/g, "");
}

/** By position alone, so that it holds in any language: the sentence goes on, or ends with the tag as its last word. */
function isInSentence(before: string, after: string): boolean {
  const [lead = "", ...rest] = sentenceAround(before.replaceAll("§", ""), after).split("§");
  // Other tags are not words.
  const trail = rest.join("").replace(/<(\w+)>[^<]*<\/\1>/g, "");
  if (WORD.test(trail)) return WORD.test(lead) || !/^\s+\p{Lu}/u.test(trail);
  const isClause = /\p{L}\W*\s\S+\s+\S*\p{L}\W?\s*$|\p{Lo}\s*$/u.test(lead) && !/[:：,，;；—–-]\s*$/.test(lead);
  return isClause && /^\W?[.?。？]/.test(after.replace(/[*_]/g, ""));
}

/** An item of a list or a row of a table, unless the tag is all that the item says, or follows a whole sentence in it. */
function isStep(before: string): boolean {
  if (/(^|\D)1[.)] .*\d[.)] [^.]*$|^\s*(([2-9]|\d\d+)[.)]|[-*+] \[ \])\W*$/.test(before)) return true;
  const item = /^\s*(?:[-*+•|]|\d+[.)]|step \d+\W?)\s(.*)/i.exec(before)?.[1] ?? "";
  return WORD.test(item.split(SENTENCE_END).at(-1) ?? "");
}
