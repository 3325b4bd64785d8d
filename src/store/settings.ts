import { join } from "node:path";
import { isMap, isNode, isScalar, type Pair } from "yaml";
import { InputError } from "../common/errors.ts";
import { readText } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import { lineAt, oneLine, unixLines } from "../common/text.ts";
import { Malformed, parseYaml, SyntaxFault } from "../common/yaml.ts";
import { findRepo } from "../git/repo.ts";
import { closest, nearMiss } from "../options/flags.ts";
import { isSet, type Option } from "../options/option.ts";
import { uncurl } from "../options/quotes.ts";
import { SETTING_KEYS, SETTINGS, type Settings } from "../options/table.ts";

export interface Keys {
  values: Record<string, unknown>;
  /** Where each key and its value stand in the text. */
  places: Map<string, { start: number; end: number }>;
  /** Keys that are not ours. */
  unknown: string[];
}

/** Project defaults, from .claude/ralph.yaml here or at the top of the repository. */
export function projectDefaults(dir: string): Settings {
  for (const folder of [dir, findRepo(dir)?.top ?? dir]) {
    const path = join(folder, ".claude", "ralph.yaml");
    const file = readText(path, LIMITS.settings);
    if (!file) continue;
    const settings: Settings = readKeys(unixLines(file.text), path, SETTINGS, { strict: true }).values;
    // The file comes with a clone, and an agent's own arguments can lift its limits too.
    if (settings.holdout) {
      throw new InputError(
        `${path} cannot set holdout, since the agent can read it there. Remove the key, and give --holdout.`,
      );
    }
    const banned = (["yolo", "agent_args", "pr"] as const).find((key) => isSet(settings[key]));
    if (!banned) return settings;
    throw new InputError(
      `${path} cannot set ${banned}, since it comes with a clone. Remove the key, and give it on the command line.`,
    );
  }
  return {};
}

/** Reads `key: value` lines against a table. A fault names the line, the key and the fix. */
export function readKeys(
  text: string,
  name: string,
  table: Record<string, Option>,
  { strict }: { strict: boolean },
): Keys {
  try {
    const { document, value } = parseYaml(text);
    const keys: Keys = { values: {}, places: new Map(), unknown: [] };
    if (!text.replace(/#.*|^---/gm, "").trim()) return keys;
    // Keys are edited and added line by line.
    if (!isMap(document.contents) || document.contents.flow || document.contents.anchor || /^\.\.\./m.test(text)) {
      throw new SyntaxFault("expected lines like max_iterations: 20", text.search(/\S/));
    }
    for (const pair of document.contents.items) readPair(pair, value as Record<string, unknown>, table, strict, keys);
    return keys;
  } catch (fault) {
    if (!(fault instanceof SyntaxFault)) throw fault;
    const line = lineAt(text, Math.min(fault.offset, text.trimEnd().length));
    const key = text
      .split("\n", line)
      .findLast((each) => /^[\w-]+/.test(each))
      ?.match(/^[\w-]+/)?.[0];
    const fix =
      fault instanceof Malformed ? ". Write key: 'value', with a space after the colon, and indent with spaces" : "";
    throw new InputError(`${name}, line ${line}${key ? `, ${key}` : ""}: ${fault.message}${fix}.`);
  }
}

function readPair(
  pair: Pair,
  all: Record<string, unknown>,
  table: Record<string, Option>,
  strict: boolean,
  keys: Keys,
): void {
  if (!isScalar(pair.key)) return;
  const typed = String(pair.key.value);
  const key = typed.replaceAll("-", "_");
  const [start = 0, keyEnd = 0] = pair.key.range ?? [];
  const option = Object.hasOwn(table, key) ? table[key] : undefined;
  if (!option) {
    const meant = nearMiss(key, SETTING_KEYS) ?? (strict ? closest(key, SETTING_KEYS) : undefined);
    if (meant) throw new SyntaxFault(`not a setting. Write ${meant}`, start);
    if (strict) throw new SyntaxFault("not a setting. Remove it; ralph --help lists the options", start);
    keys.unknown.push(key);
    return;
  }
  if (pair.key.anchor || (!strict && isNode(pair.value) && "anchor" in pair.value && pair.value.anchor)) {
    throw new SyntaxFault("has an anchor, which our edits would break. Remove the &name", start);
  }
  if (keys.places.has(key)) throw new SyntaxFault("given twice. Keep one of them", start);
  keys.places.set(key, { start, end: (isNode(pair.value) && pair.value.range?.[1]) || keyEnd + 1 });
  const raw = all[typed] ?? "";
  if (raw === "") return;
  const unquoted = isScalar(pair.value) && pair.value.type === "PLAIN";
  const parsed = option.kind.schema.safeParse(unquoted ? uncurl(String(raw)) : raw);
  if (!parsed.success) {
    const problem = `${oneLine(JSON.stringify(raw), 60)} is not ${option.kind.expects}`;
    throw new SyntaxFault(`${problem}. Write, for example, ${key}: ${option.example ?? "true"}`, start);
  }
  keys.values[key] = parsed.data;
}
