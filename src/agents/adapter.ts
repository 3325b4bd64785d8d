import type { Command } from "../process/shell.ts";
import type { Failure } from "./failures.ts";

export interface Request {
  model?: string;
  /** What the program says its version is, for an adapter that `needsVersion`. */
  version?: string;
  /** A reviewer reads; a worker edits and runs `allow`; --yolo is all. */
  access: "read" | "edit" | "all";
  allow: string[];
  /** Commands that are denied though `allow` has their beginning, with * for any text. */
  deny?: string[];
  /** The agent runs inside our sandbox. */
  sandbox?: boolean;
  /** Dollars left, for an agent that takes a budget. */
  budget?: number;
  args: string[];
  /** Git's own folders, which a commit writes to. */
  gitDirs: string[];
  /** The run's own folder, with logs that the agent may be pointed to. */
  folder: string;
  /** A temporary folder, unless the command runs in a container that would not see it. */
  scratch?: () => string;
}

export type AgentEvent =
  /** Pieces with one id make up one message. */
  | { type: "text"; id: string; text: string }
  | { type: "tool"; name: string; input: unknown }
  | { type: "denied"; what: string }
  /** A later report with the same id replaces the earlier; the id "total" covers the whole run. */
  | { type: "usage"; id: string; tokens: number; cost?: number }
  | { type: "error"; message: string; hint?: string; cause?: Failure["cause"] }
  /** The agent has got past its last error by itself. */
  | { type: "recovered" }
  | { type: "limit"; resetAt: number }
  /** All the commands that now run in the background. */
  | { type: "jobs"; commands: string[] }
  /** The agent had finished, and a hook of the user's has sent it back. */
  | { type: "sent-back" }
  /** `reply` stands in if no text came before. */
  | { type: "answered"; reply?: string };

/** With the files and the links that it needs, by path. */
export type AgentCommand = Command & {
  files?: Record<string, string>;
  links?: Record<string, string>;
  /** Where it writes JSON as it ends, which is read as the last line of its stream. */
  usageFile?: string;
};

/** One agent CLI: how to start it, as data, and how to read its stream. */
export interface Adapter<Line = never> {
  install: string;
  login: string;
  reportsCost: boolean;
  /** Its flags differ from one version of the program to the next. */
  needsVersion?: boolean;
  /** What the agent cannot enforce of the default permissions. */
  caveat?: string;
  /** Says so, with the fix, if it cannot run some checks with these arguments. */
  checkLimit?(args: string[]): string | undefined;
  /** The agent's own settings, from the home folder. Folders end in a slash. */
  home(): string[];
  command(request: Request): AgentCommand;
  /** Makes a reader for one run. Lines come from outside, so any field may be missing. */
  reader(): (line: Line) => Iterable<AgentEvent>;
}

export function flag(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === "" ? [] : [name, String(value)];
}

/** What a tool call is about: its command, or else its first text. */
export function subjectOf(input: unknown): string {
  const fields: Record<string, unknown> = typeof input === "object" && input ? { ...input } : { input };
  const texts = [fields.command, fields.file_path, fields.path, ...Object.values(fields)];
  return texts.find((value) => typeof value === "string") ?? "";
}

/** For a package whose install script puts its program in place. From version 12, npm runs none unless it is named. */
export function npmInstallWithScripts(name: string): string {
  return `npm install -g --allow-scripts=${name} ${name}`;
}
