import { appendFileSync, existsSync, truncateSync } from "node:fs";
import { decode } from "../../common/encoding.ts";
import { readSlice, readText, sizeOf, writeAtomic } from "../../common/files.ts";
import { KB, LIMITS } from "../../common/limits.ts";
import { clip, lineEnding, oneLine, plain, unixLines } from "../../common/text.ts";
import type { StoryRef } from "../../rules/events.ts";

const WINDOW = 256 * KB;
const SHOWN = 4000;
const PATTERNS = /^#{1,4} *Codebase Patterns.*\n((?:(?!#{1,2} |---).*\n?){0,2000})/im;

export const NEW_PROGRESS = "# Ralph progress log\n\n## Codebase Patterns\n\n---\n";

/** The Codebase Patterns section and the latest entries, at a cost that does not grow with the file. */
export function memoryIn(path: string): { patterns: string; latest: string } {
  const tail = readPart(path, sizeOf(path) - WINDOW);
  const patterns = (PATTERNS.exec(readPart(path, 0)) ?? PATTERNS.exec(tail))?.[1] ?? "";
  const recent = tail.replace(PATTERNS, "").trim().slice(-SHOWN);
  // From the first whole entry, or else the first whole line.
  const from = recent.length < SHOWN ? 0 : [recent.search(/^## /m), recent.indexOf("\n"), 0].find((at) => at >= 0);
  return { patterns: clip(patterns.trim(), SHOWN), latest: recent.slice(from).trim() };
}

/** Whether the agent wrote about a story after the file had this size. A bare number counts only in a heading. */
export function mentions(path: string, since: number, id: string): boolean {
  const added = readPart(path, since > sizeOf(path) ? 0 : since);
  const word = id.replace(/[^\p{L}\p{N}]/gu, ".");
  return new RegExp(`${/\p{L}/u.test(id) ? "(^|[^\\w-])" : "^#.*\\s"}${word}(?![\\w-])`, "mu").test(added);
}

/** Adds an entry, and returns a way to take it back. */
export function addEntry(path: string, story: StoryRef, text: string): () => void {
  if (!existsSync(path)) writeAtomic(path, NEW_PROGRESS);
  const before = sizeOf(path);
  // Quoted, so that the agent's words cannot pose as headings.
  const body = plain(text.replace(/<promise>[^<]*<\/promise>/g, ""))
    .trim()
    .replace(/^/gm, "> ");
  append(
    path,
    `\n## ${new Date().toISOString().slice(0, 16).replace("T", " ")} - ${oneLine(story.id)}\n${oneLine(story.title)}\n${body}\n---\n`,
  );
  const after = sizeOf(path);
  return () => sizeOf(path) === after && truncateSync(path, before);
}

/** Carries what an agent added to its own copy of the file over to the real one. */
export function carryOver(path: string, given: string, returned: string): void {
  const split = (text: string) => {
    const whole = unixLines(text);
    return [PATTERNS.exec(whole)?.[1] ?? "", whole.replace(PATTERNS, "")].map((part) => part.split("\n"));
  };
  const [patterns = [], entries = []] = split(returned).map((lines, part) => added(split(given)[part] ?? [], lines));
  const lessons = patterns.filter((line) => line.trim());
  const file = lessons.length && sizeOf(path) <= LIMITS.plan ? readText(path, LIMITS.plan) : undefined;
  const heading = file && /^#{1,4} *Codebase Patterns.*\r?\n/im.exec(file.text);
  if (heading) {
    const at = heading.index + heading[0].length;
    const text = file.text.slice(0, at) + [...lessons, ""].join(lineEnding(file.text)) + file.text.slice(at);
    writeAtomic(path, Buffer.concat([file.bom, file.encode(text)]));
  } else if (lessons.length) append(path, `\n## Codebase Patterns\n${lessons.join("\n")}\n---\n`);
  if (entries.join("").trim()) append(path, `\n${entries.join("\n").trim()}\n`);
}

function added(before: string[], after: string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of before) counts.set(line, (counts.get(line) ?? 0) + 1);
  return after.filter((line) => (counts.set(line, (counts.get(line) ?? 0) - 1).get(line) ?? 0) < 0);
}

/** In the file's own encoding and line ends. */
function append(path: string, text: string): void {
  const head = sizeOf(path) ? readSlice(path, 0, WINDOW) : Buffer.alloc(0);
  const file = decode(isWide(path) ? head : head.subarray(0, head.lastIndexOf(10) + 1));
  appendFileSync(path, file.encode(text.replaceAll("\n", lineEnding(file.text))));
}

function readPart(path: string, from: number): string {
  if (!sizeOf(path)) return "";
  const start = Math.max(0, from) & ~1;
  const bytes = readSlice(path, start, WINDOW);
  if (!isWide(path)) return plain(bytes.toString());
  return plain(decode(start ? Buffer.concat([readSlice(path, 0, 2), bytes]) : bytes).text);
}

function isWide(path: string): boolean {
  return sizeOf(path) > 0 && decode(readSlice(path, 0, 4)).bom.length === 2;
}
