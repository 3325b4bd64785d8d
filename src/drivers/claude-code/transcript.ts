import { basename, join } from "node:path";
import { type Message, tokensOf } from "../../agents/claude.ts";
import { callDigest, keepLatest } from "../../agents/reply.ts";
import { orUndefined } from "../../common/errors.ts";
import { listFolder, readSlice, sizeOf } from "../../common/files.ts";
import { KB, LIMITS, MB } from "../../common/limits.ts";
import { parseLine, readChunks, splitLines } from "../../common/lines.ts";
import type { Cursor } from "../../state/events.ts";
import { namesStateFile } from "../../store/places.ts";

const TAIL = 128 * KB;
const LONGEST_SCAN = 32 * MB;
const QUEUED_TEXT = 1000;

interface Line {
  type?: string;
  subtype?: string;
  timestamp?: string;
  isSidechain?: boolean;
  error?: string;
  message?: Message & { role?: string };
  attachment?: { type?: string };
  operation?: string;
  content?: string;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  toolUseResult?: { backgroundTaskId?: string };
}

interface Scan {
  cursor: Cursor;
  tokens: number;
  calls: Set<string>;
  /** The text of the last message, if it came after the last user or hook line. */
  reply: string;
  /** What the user typed during the turn and the host has not yet run. */
  queue: string[];
  /** The ids of the background shells that were begun. */
  shells: string[];
  /** When the user last typed a message. */
  lastSpoken?: number;
  interrupted: boolean;
  namedStateFile?: boolean;
  /** When the agent last did anything, or was interrupted. */
  lastActive?: number;
  /** The kind of API error, if the last message is one. */
  error?: string;
}

export interface Reading extends Omit<Scan, "cursor" | "calls"> {
  /** Unknown when there is no transcript. */
  calls?: string[];
  /** The cursors that moved. */
  cursors: Record<string, Cursor>;
}

/** What a session and its subagents did since the cursors. With `whole`, however much that is. */
export function readSession(path: string | undefined, known: Record<string, Cursor> = {}, whole = false): Reading {
  if (!path || !sizeOf(path)) return { tokens: 0, reply: "", queue: [], shells: [], interrupted: false, cursors: {} };
  const from = (file: string, fallback?: Cursor): Cursor => {
    const cursor = known[basename(file)] ?? fallback;
    const unread = sizeOf(file) - (cursor?.offset ?? 0);
    return cursor && unread >= 0 && (whole || unread < LONGEST_SCAN)
      ? cursor
      : { offset: Math.max(0, sizeOf(file) - TAIL) };
  };
  const main = scan(path, from(path));
  // Without a cursor, what came before this loop cannot be told from its own work.
  const followed = basename(path) in known;
  const cursors = { ...(followed ? {} : cursorsAtEnd(path)), [basename(path)]: main.cursor };
  let { namedStateFile } = main;
  let tokens = followed ? main.tokens : 0;
  for (const file of followed ? subagentFiles(path) : []) {
    if (sizeOf(file) === known[basename(file)]?.offset) continue;
    const sub = scan(file, from(file, { offset: 0 }));
    tokens += sub.tokens;
    namedStateFile ||= sub.namedStateFile;
    cursors[basename(file)] = sub.cursor;
  }
  const { reply, queue, shells, interrupted, error, lastActive, lastSpoken } = main;
  return {
    reply,
    queue,
    shells,
    error,
    lastActive,
    lastSpoken,
    namedStateFile,
    interrupted: interrupted && followed,
    tokens,
    calls: [...main.calls],
    cursors,
  };
}

export function cursorsAtEnd(path: string | undefined): Record<string, Cursor> {
  return Object.fromEntries(
    (path ? [path, ...subagentFiles(path)] : []).map((file) => [basename(file), { offset: sizeOf(file) }]),
  );
}

/** The final message, from the end of the transcript alone. */
export function lastReply(path: string): string {
  const within = (bytes: number) => scan(path, { offset: Math.max(0, sizeOf(path) - bytes) }).reply;
  return within(TAIL) || (sizeOf(path) > TAIL ? within(LIMITS.reply) : "");
}

export function lastSpoken(path: string): number | undefined {
  return scan(path, { offset: Math.max(0, sizeOf(path) - LONGEST_SCAN) }).lastSpoken;
}

/** The folder that the session began in. */
export function firstFolder(path: string): string | undefined {
  const lines = readSlice(path, 0, 4 * MB)
    .toString()
    .split("\n");
  return lines.map((line) => parseLine<{ cwd?: string }>(Buffer.from(line))?.cwd).find(Boolean);
}

/** The host words the end of a background task as a message from the user. */
export function isTaskNotification(text: string): boolean {
  return text.startsWith("<task-notification>");
}

function scan(path: string, cursor: Cursor): Scan {
  const found: Scan = {
    cursor: { ...cursor },
    tokens: 0,
    calls: new Set(),
    reply: "",
    queue: [],
    shells: [],
    interrupted: false,
  };
  const counted = new Map(cursor.message ? [[cursor.message, cursor.tokens ?? 0]] : []);
  const lines = splitLines((bytes) => {
    const line = parseLine<Line>(bytes);
    if (line) orUndefined(() => readLine(line, found, counted));
  });
  found.cursor.offset =
    (orUndefined(() => readChunks(path, cursor.offset, lines.write)) ?? cursor.offset) - lines.pending();
  lines.end();
  return found;
}

function readLine(line: Line, found: Scan, counted: Map<string, number>): void {
  const { message = {}, operation, content = "" } = line;
  const role = line.type ?? message.role;
  const blocks =
    typeof message.content === "string" ? [{ type: "text", text: message.content }] : (message.content ?? []);
  if (role === "queue-operation") {
    if (operation === "enqueue") found.queue = [...found.queue.slice(-100), String(content).slice(0, QUEUED_TEXT)];
    else if (operation === "popAll") found.queue = [];
    else if (operation === "dequeue") found.queue.shift();
    else found.queue = found.queue.filter((each) => each !== content.slice(0, QUEUED_TEXT));
  } else if (role === "assistant") {
    // A message is one line for each block, and each repeats its usage.
    const { id = "" } = message;
    const before = counted.get(id) ?? 0;
    const tokens = Math.max(before, Number(tokensOf(message.usage)) || 0);
    found.tokens += tokens - before;
    if (id) keepLatest(counted.set(id, tokens));
    const isNewMessage = id !== found.cursor.message;
    found.cursor.message = id;
    found.cursor.tokens = tokens;
    found.lastActive = Date.parse(line.timestamp ?? "") || found.lastActive;
    found.namedStateFile ||= blocks.some((block) => block.type === "tool_use" && namesStateFile(block.input));
    if (line.isSidechain) return;
    if (isNewMessage) found.reply = "";
    found.error = line.error;
    for (const block of blocks) {
      if (block.type === "tool_use") keepLatest(found.calls.add(callDigest(block.name ?? "", block.input)));
      if (block.type === "text") found.reply = `${found.reply}${block.text}\n`.slice(-LIMITS.reply);
    }
  } else if (
    !line.isSidechain &&
    (role === "user" || line.subtype === "stop_hook_summary" || line.attachment?.type?.startsWith("hook_"))
  ) {
    found.reply = "";
    const interrupts = blocks.some((block) => block.text?.startsWith("[Request interrupted by user"));
    found.interrupted ||= interrupts;
    const shell = line.toolUseResult?.backgroundTaskId;
    if (shell) found.shells = [...found.shells.slice(-20), shell];
    const isTyped = role === "user" && !line.isMeta && !line.isCompactSummary && !interrupts;
    if (isTyped && blocks.some(({ text }) => text && !isTaskNotification(text)))
      found.lastSpoken = Date.parse(line.timestamp ?? "");
    if (interrupts || blocks.some((block) => block.type === "tool_result")) {
      found.lastActive = Date.parse(line.timestamp ?? "") || found.lastActive;
    }
  }
}

function subagentFiles(path: string): string[] {
  const folder = join(path.replace(/\.jsonl$/, ""), "subagents");
  return listFolder(folder)
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => join(folder, name));
}
