import matter from "gray-matter";
import { stringify } from "yaml";
import { InputError } from "../common/errors.ts";
import { checkSize } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import { lineAt, lineEnding, type Splice, splice, unixLines } from "../common/text.ts";
import { pick, SETTING_KEYS, SETTINGS, type Settings } from "../options/table.ts";
import * as kinds from "../options/values.ts";
import { type Keys, readKeys } from "./settings.ts";

export interface Fields extends Settings {
  active?: boolean;
  iteration?: number;
  session_id?: string;
  started_at?: string;
  run_id?: string;
}

export interface State extends Pick<Keys, "places" | "unknown"> {
  fields: Fields;
  settings: Settings;
  prompt: string;
  /** The file with Unix line ends, and `eol` to put its own back. */
  text: string;
  eol: string;
  /** Where the frontmatter begins and ends in `text`. */
  head: [number, number];
}

const TABLE = {
  active: { kind: kinds.toggle, help: "false pauses" },
  iteration: { kind: kinds.count, example: "1", help: "The iteration in progress" },
  session_id: { kind: kinds.text("ID"), example: '"the id"', help: "The owner" },
  started_at: { kind: kinds.text("TIME"), example: '"2026-01-31T22:00:00Z"', help: "When it began" },
  run_id: { kind: kinds.text("ID"), example: '"k3x9"', help: "The run" },
  ...SETTINGS,
};

export function parseState(source: string, name: string): State {
  const eol = lineEnding(source);
  let text = (eol === "\n" ? source : unixLines(source)).trimStart();
  // gray-matter would evaluate a file that opens with ---js.
  if (!/^---[ \t]*\n/.test(text))
    throw new InputError(`${name}, line 1: the file must begin with a line of ---. Put it back.`);
  const close = text.indexOf("\n---");
  if (close < 0)
    throw new InputError(`${name}, line 1: the settings are never closed. Put a line of --- before the prompt.`);
  checkSize(`The frontmatter of ${name}`, close, LIMITS.settings);
  // gray-matter's time grows with the square of the blank lines.
  if (lineAt(text, close) > LIMITS.settingLines) {
    throw new InputError(`The frontmatter of ${name} is over the limit of ${LIMITS.settingLines} lines. Shorten it.`);
  }
  if (isBashFile(text)) text = escapeBashPromise(text.slice(0, close)) + text.slice(close);

  let keys: Keys = { values: {}, places: new Map(), unknown: [] };
  const yaml = (frontmatter: string) => {
    keys = readKeys(frontmatter, name, TABLE, { strict: false });
    return keys.values;
  };
  const parts = matter(text, { engines: { yaml } });
  const fields: Fields = parts.data;
  const prompt = parts.content.replace(/^([ \t]+\n)?\n?/, "").replace(/\n$/, "");
  if (!prompt.trim() && !fields.prompt_file && !fields.prd) {
    throw new InputError(`${name} has no prompt. Write it below the second --- line.`);
  }
  const settings = pick(fields, SETTING_KEYS);
  return {
    fields,
    settings,
    prompt,
    text,
    eol,
    places: keys.places,
    unknown: keys.unknown,
    head: [3, 3 + parts.matter.length],
  };
}

/** The first six keys are the official plugin's, in its order. */
export function renderState(fields: Fields, prompt: string): string {
  const { active, iteration, session_id, max_iterations, completion_promise = null, started_at, ...rest } = fields;
  const ordered = { active, iteration, session_id, max_iterations, completion_promise, started_at, ...rest };
  const lines = Object.entries(ordered).flatMap(([key, value]) => (value === undefined ? [] : renderKey(key, value)));
  return `---\n${lines.join("\n")}\n---\n\n${prompt}\n`;
}

/** Changes some keys (undefined removes one), and no other character. */
export function editState({ text, eol, places, head }: State, changes: Fields): string {
  const margin = /^( *)[^\s#]/m.exec(text.slice(...head))?.[1] ?? "";
  const edits = Object.entries(changes).flatMap(([key, value]): Splice[] => {
    const place = places.get(key);
    const line = value === undefined ? "" : renderKey(key, value).replaceAll("\n", `\n${margin}`);
    if (!place) return line ? [{ start: head[1], end: head[1], text: `\n${margin}${line}` }] : [];
    const start = head[0] + place.start;
    const old = text.slice(start, head[0] + place.end).trimEnd();
    return [{ start, end: start + old.length, text: line }];
  });
  return splice(text, edits).replaceAll("\n", eol);
}

/** Who a file belongs to, as far as can be told even when it cannot be read. */
export function ownersIn(text: string): { run?: string; session?: string } {
  const head = roughFrontmatter(text);
  const value = (key: string) => new RegExp(`^ *${key}: *["'“]?(?!null\\b)([\\w.:@-]+)`, "m").exec(head)?.[1];
  return { run: value("run_id"), session: value("session_id") };
}

function roughFrontmatter(text: string): string {
  return unixLines(text.slice(0, LIMITS.settings)).trimStart().split("\n---")[0] ?? "";
}

/** The official plugin writes no run id, and never quotes the session. */
export function isBashFile(text: string): boolean {
  return !ownersIn(text).run && !/^session_id: *["']/m.test(text.slice(0, text.indexOf("\n---")));
}

/** Other plugins use the same name for files of their own. One that holds its task under a key would lose it with us. */
export function isForeign(text: string): boolean {
  const head = roughFrontmatter(text);
  const keys = [...head.matchAll(/^([\w-]+):/gm)].map(([, key = ""]) => key.replaceAll("-", "_"));
  const holdsTask = (key: string) => /prompt|task|goal|objective|request|instruction|mission/i.test(key);
  return !ownersIn(text).run && keys.some((key) => holdsTask(key) && !Object.hasOwn(TABLE, key));
}

/** The official plugin puts the promise in quotes with no escaping, and takes "null" for none. */
function escapeBashPromise(head: string): string {
  const promise = /^completion_promise: "(?:([\s\S]*?)"(?=\nstarted_at:)|(.*)"$)/m;
  return head.replace(promise, (_line, several?: string, one?: string) => {
    const value = several ?? one;
    return `completion_promise: ${value === "null" ? value : JSON.stringify(value)}`;
  });
}

function renderKey(key: string, value: unknown): string {
  if (key === "completion_promise" && Array.isArray(value) && value.length === 1) return renderKey(key, value[0]);
  // Every stop writes some of these. The quotes around session_id keep the official plugin's hook away from our file.
  if (typeof value !== "object") return `${key}: ${JSON.stringify(value)}`;
  const style = {
    defaultStringType: "QUOTE_DOUBLE",
    defaultKeyType: "PLAIN",
    doubleQuotedAsJSON: true,
    lineWidth: 0,
  } as const;
  return stringify({ [key]: value }, style).trimEnd();
}
