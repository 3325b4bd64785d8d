import { dirname, join } from "node:path";
import { usageOf } from "../options/flags.ts";
import { type FlagKey, OPTIONS, SESSION_KEYS } from "../options/table.ts";
import { quote } from "../process/shell.ts";

export function sessionHelp(): string {
  const command = quote(join(dirname(process.argv[1] ?? ""), "ralph.cjs"));
  return `Ralph gives the agent the same prompt until the task is proved done.

  /ralph-loop PROMPT [options]   Start a loop
  /cancel-ralph                  Stop it at the end of the iteration
  /ralph-resume [options]        Go on with a loop that stopped
  /ralph-status                  See where it stands
  /ralph-prd IDEA or FILE        Make a plan of stories, for --prd

  /ralph-loop "Fix token refresh" --completion-promise DONE --verify "npm test"

${optionLines([...SESSION_KEYS, "restart", "new_baseline"])}

Edit .claude/ralph-loop.local.md to steer a running loop.
The ralph command is here already: type ! ralph --help. For your own terminal: alias ralph=${quote(`node ${command}`)}`;
}

export function optionLines(keys: readonly FlagKey[]): string {
  return keys.map((key) => `  ${usageOf(key).padEnd(27)}${explain(key)}`).join("\n");
}

export function explain(key: FlagKey): string {
  const { help, fallback, kind } = OPTIONS[key];
  return `${help}${kind.repeatable ? " (repeatable)" : ""}${fallback ? ` (default: ${fallback})` : ""}`;
}
