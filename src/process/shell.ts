import { WINDOWS } from "../common/platform.ts";
import { quoteForPosix } from "../common/quote.ts";
import { needsPosixShell, quoteForCmd, quoteForWindows } from "./windows-shell.ts";

export interface Command {
  file: string;
  args: string[];
  env?: Record<string, string>;
}

/** A command line that a user gave us. Nothing else goes through a shell. */
export type ShellLine = string;

const PLAIN_WORD = /^[\w@+=:,./-]+$/;

/** One word of a command that is shown, for the platform's shell. */
export function quote(word: string): string {
  if (PLAIN_WORD.test(word)) return word;
  return WINDOWS ? quoteForWindows(word) : quoteForPosix(word);
}

/** A user's line with words of ours after it, quoted for the shell that will run it. */
export function withWords(line: ShellLine, words: string[]): ShellLine {
  const isCmd = WINDOWS && !needsPosixShell(line);
  const quoted = words.map((word) => (isCmd ? quoteForCmd(word) : PLAIN_WORD.test(word) ? word : quoteForPosix(word)));
  return [line, ...quoted].join(" ");
}

export function showCommand(command: Command | ShellLine): string {
  return typeof command === "string" ? command : [command.file, ...command.args].map(quote).join(" ");
}

/** For a sandbox or a container, which have a POSIX shell whatever the host has. */
export function asCommand(command: Command | ShellLine): Command {
  return typeof command === "string" ? { file: "/bin/sh", args: ["-c", command] } : command;
}
