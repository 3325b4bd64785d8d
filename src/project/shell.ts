import { parse } from "shell-quote";
import { attempt } from "../common/errors.ts";
import { unixLines } from "../common/text.ts";

export interface SimpleCommand {
  words: string[];
  /** The command that reads its output. */
  pipedTo?: SimpleCommand;
  /** It stands in $(…). */
  captured?: boolean;
}

const REDIRECTS = [">", ">>", "<", ">&", "<&", "<<<"];

/** The commands in some shell text, without their redirections. Variables stay as they are written. */
export function commandsIn(text: string): SimpleCommand[] {
  const lines = unixLines(text).replaceAll("\\\n", " ").split("\n");
  return lines.filter((line) => line.length < 10_000).flatMap(commandsOnLine);
}

function commandsOnLine(line: string): SimpleCommand[] {
  let current: SimpleCommand = { words: [] };
  const commands = [current];
  let isTarget = false;
  for (const token of attempt(() => parse(line, (name) => `$${name}`)) ?? []) {
    if (typeof token === "string" || "pattern" in token) {
      if (!isTarget) current.words.push(typeof token === "string" ? token : token.pattern);
      isTarget = false;
    } else if ("op" in token && REDIRECTS.includes(token.op)) isTarget = true;
    else if ("op" in token) {
      const next: SimpleCommand = { words: [], captured: token.op === "(" && current.words.at(-1)?.endsWith("$") };
      if (token.op === "|") current.pipedTo = next;
      commands.push(next);
      current = next;
    }
  }
  return commands.filter(({ words }) => words.length);
}
