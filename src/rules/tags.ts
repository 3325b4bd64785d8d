import { proseLines } from "../common/markdown.ts";
import { collapse, unixLines } from "../common/text.ts";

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
  String.raw`§[^§]*(?:${IF}|\bnext\b)`,
  String.raw`^\W*(?:only )?(?:if|when|once)\b`,
  String.raw`(?:${IF}|\bthen\b|\bnext\b)[^§]*(?:${WILL}|\bcan)\b[^§]*§`,
  String.raw`${WILL}\b[^§]*(?:${IF}|\bthen\b)[^§]*§`,
  String.raw`\b(?:before|once|only (?:if|when|after))\b[^§]*\b${SAY}[^§]{0,30}§`,
  "(?:不|别|未|没有?|无法|勿|暂缓)[^，,§]{0,6}(?:输出|说|给出|声明|宣布|写|发|返回|打印|标记|回复|使用)",
  "(?:不是|不算|还不|尚未|还没)[^，,§]{0,4}§|如果|一旦|只有|直到|除非|才[能会可]?[^，,]{0,4}(?:输出|§)|稍后|暂时|例如",
  "(?:等|待|之后|以后|后|时)[^§]{0,20}(?:再|才|将|会|就)[^§]{0,10}§",
].join("|");

/** Every `<name>…</name>` in a reply, leaving out a verbatim echo of what we sent. */
export function findTags(reply: string, name: string, sent = ""): Tag[] {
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
    return { text: collapse(inner), meant: before !== undefined && isMeant(before, after) };
  });
}

function isMeant(before: string, after: string): boolean {
  if (!/[\p{L}\p{N}]/u.test(before.replace(/^\s*\d+[.)]/, "") + after)) return true;
  if ((before.match(/`+/g)?.length ?? 0) % 2 && after.includes("`")) return false;
  const boundary = /(?<!\be\.g)[.!?]\s|[。！？]/;
  const sentence = `${before.slice(-300).split(boundary).at(-1)}§${after.split(boundary)[0]}`;
  return !new RegExp(DECLINES, "i").test(sentence.replace(/[*_"“”]/g, ""));
}
