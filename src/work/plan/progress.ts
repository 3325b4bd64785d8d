import { existsSync, truncateSync } from "node:fs";
import { decode } from "../../common/encoding.ts";
import { appendToFile, readSlice, readText, remove, sizeOf, writeAtomic } from "../../common/files.ts";
import { KB, LIMITS } from "../../common/limits.ts";
import { withoutMatches } from "../../common/lists.ts";
import { clip, lineEnding, oneLine, plain, splice, unixLines } from "../../common/text.ts";
import type { StoryRef } from "../../state/events.ts";
import { withoutPromises } from "../../state/reply.ts";

const WINDOW = 256 * KB;
const SHOWN = 4000;
const PATTERNS = /^#{1,4} *Codebase Patterns.*\n((?:(?!#{1,2} |---).*\n?){0,2000})/im;

export const NEW_PROGRESS = "# Ralph progress log\n\n## Codebase Patterns\n\n---\n";

/** The Codebase Patterns section and the latest entries, at a cost that does not grow with the file. */
export function memoryIn(path: string): { patterns: string; latest: string } {
  const tail = readPart(path, sizeOf(path) - WINDOW);
  const patterns = (PATTERNS.exec(readPart(path, 0)) ?? PATTERNS.exec(tail))?.[1] ?? "";
  const recent = tail.replace(PATTERNS, "").trim().slice(-SHOWN);
  const latest = recent.length < SHOWN ? recent : fromWholeEntry(recent);
  return { patterns: clip(patterns.trim(), SHOWN), latest: latest.trim() };
}

/** From the first whole entry, or else the first whole line. */
function fromWholeEntry(text: string): string {
  const entry = text.search(/^## /m);
  return text.slice(entry >= 0 ? entry : text.indexOf("\n") + 1);
}

/** Whether the agent wrote about a story after the file had this size. A bare number counts only in a heading. */
export function mentions(path: string, since: number, id: string): boolean {
  const added = readPart(path, since > sizeOf(path) ? 0 : since);
  const word = id.replace(/[^\p{L}\p{N}]/gu, ".");
  const lead = /\p{L}/u.test(id) ? "(^|[^\\w-])" : "^#.*\\s";
  return new RegExp(`${lead}${word}(?![\\w-])`, "mu").test(added);
}

/** Adds an entry, and returns a way to take it back. */
export function addEntry(path: string, story: StoryRef, text: string): () => void {
  const isNew = !existsSync(path);
  if (isNew) writeAtomic(path, NEW_PROGRESS);
  const before = sizeOf(path);
  // Quoted, so that the agent's words cannot pose as headings.
  const words = withoutPromises(plain(text));
  const body = words && `${words.replace(/^/gm, "> ")}\n`;
  const time = new Date().toISOString().slice(0, 16).replace("T", " ");
  appendText(path, `\n## ${time} - ${oneLine(story.id)}\n${oneLine(story.title)}\n${body}---\n`);
  const after = sizeOf(path);
  return () => {
    if (sizeOf(path) !== after) return;
    if (isNew) remove(path);
    else truncateSync(path, before);
  };
}

/** Carries what an agent added to its own copy of the file over to the real one. */
export function carryOver(path: string, given: string, returned: string): void {
  const [before, after] = [sections(given), sections(returned)];
  const lessons = withoutMatches(after.patterns, before.patterns, String).filter((line) => line.trim());
  if (lessons.length) addLessons(path, lessons);
  const entries = withoutMatches(after.entries, before.entries, String).join("\n").trim();
  if (entries) appendText(path, `\n${entries}\n`);
}

function sections(text: string): { patterns: string[]; entries: string[] } {
  const whole = unixLines(text);
  const patterns = PATTERNS.exec(whole)?.[1] ?? "";
  return { patterns: patterns.split("\n"), entries: whole.replace(PATTERNS, "").split("\n") };
}

function addLessons(path: string, lessons: string[]): void {
  const file = sizeOf(path) <= LIMITS.plan ? readText(path, LIMITS.plan) : undefined;
  const heading = file && /^#{1,4} *Codebase Patterns.*\r?\n/im.exec(file.text);
  if (!heading) {
    appendText(path, `\n## Codebase Patterns\n${lessons.join("\n")}\n---\n`);
    return;
  }
  const at = heading.index + heading[0].length;
  const text = splice(file.text, [{ start: at, end: at, text: [...lessons, ""].join(lineEnding(file.text)) }]);
  writeAtomic(path, Buffer.concat([file.bom, file.encode(text)]));
}

/** In the file's own encoding and line ends. */
function appendText(path: string, text: string): void {
  const head = sizeOf(path) ? readSlice(path, 0, WINDOW) : Buffer.alloc(0);
  const file = decode(isWide(path) ? head : head.subarray(0, head.lastIndexOf(10) + 1));
  appendToFile(path, file.encode(text.replaceAll("\n", lineEnding(file.text))));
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
