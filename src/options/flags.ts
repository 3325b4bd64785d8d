import { distance } from "fastest-levenshtein";
import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { type FlagKey, type Flags, flagOf, OPTIONS } from "./table.ts";

const DASHES = /[-\u2010-\u2015\u2212\ufe63\uff0d\u30fc]/g;
const FLAG = /^([-\u2010-\u2015\u2212\ufe63\uff0d\u30fc]{1,3})([a-z][\w\u2010-\u2015\uff0d-]{0,40})([=＝]|$)/i;

export interface FlagWord {
  /** As a key: max_iterations. */
  name: string;
  /** Written as one of ours would be, allowing for dashes that a word processor changed. */
  wellFormed: boolean;
  /** Where the value begins, after an equals sign. */
  valueAt?: number;
}

/** Reads a word that looks like a flag. */
export function flagWord(word: string): FlagWord | undefined {
  const [whole = "", dashes, name, equals] = FLAG.exec(word) ?? [];
  if (!name) return undefined;
  const wellFormed = dashes !== "-" && dashes !== "---" && !name.includes("_");
  return { name: name.replace(DASHES, "_"), wellFormed, valueAt: equals ? whole.length : undefined };
}

/** Checks a flag's value and stores it. */
export function setFlag(flags: Flags, key: FlagKey, value: string | undefined): void {
  const { kind, example = "true" } = OPTIONS[key];
  const parsed = kind.schema.safeParse(kind.placeholder ? value : (value ?? "true"));
  if (!parsed.success) {
    const problem = value?.trim() ? `takes ${kind.expects}, not "${oneLine(value, 60)}"` : "needs a value";
    throw new InputError(
      `${flagOf(key)} ${problem}. Type, for example: ${flagOf(key)}${kind.placeholder ? " " : "="}${example}`,
    );
  }
  const values: Record<string, unknown> = flags;
  const earlier = values[key];
  if (Array.isArray(earlier)) earlier.push(...[parsed.data].flat());
  else values[key] = parsed.data;
}

/** The key that a misspelt name was surely meant to be. Strict, since other tools have flags like ours. */
export function nearMiss<K extends string>(name: string, keys: readonly K[]): K | undefined {
  const typed = name.toLowerCase().replaceAll("-", "_");
  const letters = (word: string) => [...word].sort().join("");
  const near = (key: K) =>
    distance(typed, key) <= (key.length > 12 ? 2 : 1) ||
    letters(typed) === letters(key) ||
    (key.startsWith(typed) && /_.{4}/.test(typed));
  return closest(
    typed,
    keys.filter((key) => key.includes("_") && near(key)),
    Number.POSITIVE_INFINITY,
  );
}

/** The likeliest of some words, for "did you mean". */
export function closest<K extends string>(word: string, words: readonly K[], within = 2): K | undefined {
  const [best] = words.toSorted((a, b) => distance(word, a) - distance(word, b));
  return best !== undefined && distance(word, best) <= within ? best : undefined;
}

export function usageOf(key: FlagKey): string {
  return [flagOf(key), OPTIONS[key].kind.placeholder].filter(Boolean).join(" ");
}
