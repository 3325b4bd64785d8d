// biome-ignore-start lint/suspicious/noControlCharactersInRegex: these are what we remove
const ESCAPES = /\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\)|[()][0-B])/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: end

/** Removes everything that a terminal would act on. */
export function plain(text: string): string {
  return unixLines(text).replace(ESCAPES, "").replace(CONTROLS, "");
}

export function unixLines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function collapse(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

export function oneLine(text: string, max = 200): string {
  const line = collapse(plain(text.slice(0, max * 8)));
  return line.length > max ? `${whole(line.slice(0, max - 1))}…` : line;
}

/** Keeps the start and, at twice the length, the end: that is where tools and agents sum up. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  const head = Math.floor(max / 3);
  return `${whole(text.slice(0, head))}\n[… cut …]\n${whole(text.slice(head - max))}`;
}

/** Half a surrogate pair makes a request that model APIs reject. */
function whole(text: string): string {
  return text.replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Only a plain word changes, and never a file's or an agent's name. */
export function capitalized(text: string): string {
  return text.replace(/^\p{Ll}(?=[\p{L}'’-]*[.,:;]?(\s|$))/u, (first) => first.toUpperCase());
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

export function firstFew(items: readonly string[], max: number): string[] {
  return items.length > max ? [...items.slice(0, max), `and ${items.length - max} more`] : [...items];
}

/** Inline code that the text cannot close. */
export function codeSpan(text: string): string {
  const ticks = "`".repeat(longestTicks(text) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text}\``;
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}

/** A code fence that the text cannot close. */
export function fenced(text: string): string {
  const fence = "`".repeat(Math.max(3, longestTicks(text) + 1));
  return `${fence}\n${text}\n${fence}`;
}

/** Letters, digits and dashes: safe in a file name and in a git ref. */
export function slug(text: string): string {
  return text
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .slice(0, 40)
    .replace(/^-|-$/g, "");
}

/** FNV-1a. It tells texts apart without loading node:crypto, which the hook cannot afford. */
export function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, "0");
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

export function lineEnding(text: string): string {
  return /\r\n?|\n/.exec(text)?.[0] ?? "\n";
}

export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Replaces ranges and leaves every other character as it was. */
export function splice(text: string, edits: readonly Splice[]): string {
  let result = "";
  let at = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}

/** What a formatter leaves as it is. */
export function essence(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "");
}
