import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { closest, flagWord, nearMiss, setFlag, usageOf } from "./flags.ts";
import { uncurl } from "./quotes.ts";
import { type FlagKey, type Flags, OPTIONS } from "./table.ts";

const ALIASES = new Map([
  ["tool", "agent"],
  ["h", "help"],
  ["f", "follow"],
]);

/** Reads a terminal command's arguments, which the shell has already split. */
export function parseArgv(argv: readonly string[], keys: readonly FlagKey[]): { words: string[]; flags: Flags } {
  const words: string[] = [];
  const flags: Flags = {};
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--" && keys.includes("agent_args")) return { words, flags: { ...flags, agent_args: rest } };
    const flag = flagWord(word);
    if (!flag) {
      words.push(word);
      continue;
    }
    const name = ALIASES.get(flag.name) ?? flag.name;
    const key = keys.find((known) => known === name);
    if (!key) {
      const meant = nearMiss(name, keys) ?? closest(name, keys);
      const fix = meant ? `Type ${usageOf(meant)}.` : "See the options with: ralph --help";
      throw new InputError(`${oneLine(word, 60)} is not an option of this command. ${fix}`);
    }
    let value = flag.valueAt ? word.slice(flag.valueAt) : undefined;
    if (OPTIONS[key].kind.placeholder && !flagWord(rest[0] ?? "")) value ??= takeValue(rest);
    setFlag(flags, key, value && uncurl(value));
  }
  return { words, flags };
}

/** A shell splits a value in curly quotes at its spaces. */
function takeValue(rest: string[]): string | undefined {
  const last = /^[“‘]/.test(rest[0] ?? "") ? rest.findIndex((word) => /[”’]$/.test(word)) : 0;
  return rest.length ? rest.splice(0, Math.max(last, 0) + 1).join(" ") : undefined;
}
