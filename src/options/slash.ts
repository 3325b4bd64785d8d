import { InputError } from "../common/errors.ts";
import { oneLine, type Splice, splice } from "../common/text.ts";
import { flagWord, nearMiss, setFlag, usageOf } from "./flags.ts";
import { closingQuote, opensQuote } from "./quotes.ts";
import { type FlagKey, type Flags, flagOf, OPTIONS } from "./table.ts";

const AS_TEXT = "To keep it as prompt text, put the whole prompt in quotes.";

/** Takes our flags out of a slash command's raw arguments. What remains is the prompt, unchanged. */
export function parseSlash(raw: string, keys: readonly FlagKey[]): { prompt: string; flags: Flags } {
  const flags: Flags = {};
  const cuts: Splice[] = [];
  const cut = (start: number, end: number) => cuts.push({ start, end, text: "" });
  let inPrompt = false;
  for (let at = 0; ; ) {
    const start = skip(/\s*/y, raw, at);
    if (start === raw.length) return { prompt: splice(raw.slice(0, at), cuts), flags };
    const end = readFlag(raw, start, keys, flags);
    if (end) {
      cut(at, end);
      at = end;
      continue;
    }
    const close = inPrompt ? -1 : closingQuote(raw, start, (next) => endOrFlag(raw, next));
    if (!inPrompt) cut(at, close < 0 ? start : start + 1);
    if (close >= 0) cut(close, close + 1);
    // Flags in a code span belong to the command that it quotes.
    at = close < 0 ? skip(/(?:`[^`\n]{1,500}`|\S){1,1000}\S*/y, raw, start) : close + 1;
    inPrompt = true;
  }
}

/** Reads one of our flags at `start` into `flags`, and returns where it ends. */
function readFlag(raw: string, start: number, keys: readonly FlagKey[], flags: Flags): number | undefined {
  const word = wordAt(raw, start);
  const flag = flagWord(word);
  if (!flag) return undefined;
  const key = keys.find((known) => flag.wellFormed && known === flag.name);
  if (!key) {
    const meant = nearMiss(flag.name, keys);
    if (meant) throw new InputError(`${oneLine(word, 60)} is not an option. Type ${usageOf(meant)}. ${AS_TEXT}`);
    return undefined;
  }
  const from = flag.valueAt ? start + flag.valueAt : skip(/\s*/y, raw, start + word.length);
  const { kind, commonWord } = OPTIONS[key];
  if (commonWord && !kind.schema.safeParse(wordAt(raw, from).replace(/^\W|["'”’]$/g, "")).success) return undefined;
  if (!kind.placeholder && !flag.valueAt) {
    setFlag(flags, key, undefined);
    return start + word.length;
  }
  if (!opensQuote(raw[from])) {
    const value = wordAt(raw, from);
    setFlag(flags, key, flagWord(value) ? undefined : value);
    return from + value.length;
  }
  const close = closingQuote(raw, from, (next) => /\s/.test(raw[next] ?? " "));
  if (close < 0) throw new InputError(`The quote after ${flagOf(key)} is not closed. Close it, then put a space.`);
  const value = raw.slice(from + 1, close);
  setFlag(flags, key, raw[from] === '"' ? value.replaceAll('\\"', '"') : value);
  return close + 1;
}

function endOrFlag(raw: string, at: number): boolean {
  const next = skip(/\s*/y, raw, at);
  return next === raw.length || !!flagWord(wordAt(raw.slice(next, next + 60), 0));
}

function wordAt(raw: string, at: number): string {
  return raw.slice(at, skip(/\S*/y, raw, at));
}

function skip(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}
