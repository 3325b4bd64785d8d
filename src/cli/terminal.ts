import { plain } from "../common/text.ts";
import { AGENT_VARIABLE } from "../store/places.ts";
import type { ViewLine } from "../views/line.ts";
import type { Screen } from "../views/live.ts";
import { paint } from "../views/paint.ts";

export const screen: Screen = {
  write: (text) => void process.stdout.write(text),
  fancy: !!process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb",
  columns: () => process.stdout.columns || 80,
};

export function print(...lines: ViewLine[]): void {
  screen.write(lines.map((line) => `${paint(line, screen.fancy)}\n`).join(""));
}

/** JSON leaves some characters raw that a terminal acts on. */
export function printJson(value: unknown, space?: number): void {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  screen.write(
    `${JSON.stringify(value, undefined, space).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped)}\n`,
  );
}

export function warn(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

/** By the variables that agents set in their shells. */
export function isAgentShell(): boolean {
  const variables = [AGENT_VARIABLE, "CLAUDE_CODE_SESSION_ID", "CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"];
  return variables.some((name) => process.env[name]);
}
