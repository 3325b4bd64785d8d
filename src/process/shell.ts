export interface Command {
  file: string;
  args: string[];
  env?: Record<string, string>;
}

export const WINDOWS = process.platform === "win32";

/** A command line that a user gave us. Nothing else goes through a shell. */
export type ShellLine = string;

/** One word for the platform's shell. */
export function quote(word: string): string {
  if (/^[\w@+=:,./-]+$/.test(word)) return word;
  return WINDOWS ? `"${word.replaceAll('"', '""')}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

export function showCommand(command: Command | ShellLine): string {
  return typeof command === "string" ? command : [command.file, ...command.args].map(quote).join(" ");
}

/** For a sandbox or a container, which have a POSIX shell whatever the host has. */
export function asCommand(command: Command | ShellLine): Command {
  return typeof command === "string" ? { file: "/bin/sh", args: ["-c", command] } : command;
}
