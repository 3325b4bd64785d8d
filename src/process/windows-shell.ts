import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../common/errors.ts";
import { codeSpan, firstFew, oneLine } from "../common/text.ts";
import { which } from "./which.ts";

// cmd.exe misreads much of what people write for a POSIX shell, and a failing check then passes.

const POSIX_ONLY = /[;'`\n]|\$[\w({?@]|\/dev\/null|(^|[&|(]\s*)(\w+=|\.\.?\/|(export|source|\[\[?|!) )|\s~\//;
const CMD_LISTS = /(^|&\s*)set [^&]*|\s-(cp|classpath) \S+/gi;

export function needsPosixShell(line: string): boolean {
  const own = line.trim().replace(/\^".*?\^"(?=\s|$)/g, "");
  const expands = /\$[A-Za-z_({]/.test(own) && !/^(powershell|pwsh)\b/i.test(own);
  return expands || POSIX_ONLY.test(own.replace(/"[^"]*"/g, '""').replace(CMD_LISTS, ""));
}

/** Git's own bash. The one on PATH may be WSL's and see another system. */
export function gitBash(): string | undefined {
  const { CLAUDE_CODE_GIT_BASH_PATH: named, ProgramFiles: programs } = process.env;
  const git = which("git");
  const homes = [git && join(git, "../.."), git && join(git, "../../.."), programs && join(programs, "Git")];
  return [named, ...homes.map((home) => home && join(home, "bin", "bash.exe"))].find(
    (path) => path && existsSync(path),
  );
}

export function noPosixShell(line: string): string {
  return `${codeSpan(oneLine(line, 100))} is written for a POSIX shell, and cmd.exe would misread it. Install Git for Windows, or set CLAUDE_CODE_GIT_BASH_PATH to its bash.exe`;
}

/** Says which shell runs each line, and refuses one that no shell here reads rightly. */
export function shellNotices(lines: string[]): string[] {
  const posix = lines.filter(needsPosixShell);
  if (posix[0] && !gitBash()) throw new InputError(noPosixShell(posix[0]));
  const notice = (shell: string, own: string[]) =>
    own.length
      ? `In ${shell}: ${firstFew(
          own.map((line) => codeSpan(oneLine(line, 60))),
          5,
        ).join(", ")}`
      : [];
  return [
    notice(
      "cmd.exe",
      lines.filter((line) => !posix.includes(line)),
    ),
    notice("Git Bash", posix),
  ].flat();
}

/** One argument, as a program's own parser reads it. */
export function quoteForWindows(word: string): string {
  return `"${word.replace(/(\\*)("|$)/g, (_all, slashes: string, mark: string) => `${slashes}${slashes}${mark}${mark}`)}"`;
}

/** A quoted word, hidden from cmd.exe, which would expand %NAME% even in quotes. */
export function quoteForCmd(word: string): string {
  return word
    .split("%")
    .map(quoteForWindows)
    .join("%")
    .replace(/["%!^&|<>()]/g, "^$&");
}
