import { builtFile } from "../common/build.ts";
import { usageOf } from "../options/flags.ts";
import { type FlagKey, OPTIONS, SESSION_KEYS } from "../options/table.ts";
import { quote } from "../process/shell.ts";

/** Every option that is in no group here comes last. */
const GROUPS: Record<string, FlagKey[]> = {
  "Most loops need only these": [
    "verify",
    "reviewer",
    "max_iterations",
    "max_time",
    "completion_promise",
    "prd",
    "worktree",
    "agent",
  ],
  "More proof": ["junit", "known_failures", "protect", "holdout", "proof", "judge_files", "verify_timeout"],
  "Improving a number": ["lower_score", "raise_score", "target_score"],
  Plans: ["story", "parallel", "max_attempts", "commit_message", "restart"],
  Limits: ["max_cost", "max_tokens", "stall_limit", "min_iterations", "timeout"],
  Overnight: ["detach", "pr", "ci", "branch", "setup", "notify"],
  "The agent": ["model", "escalate", "allow", "yolo", "sandbox", "wrap", "agent_command", "agent_args"],
};

export function sessionHelp(): string {
  const command = quote(builtFile("ralph.cjs"));
  return `Ralph gives the agent the same prompt until the task is proved done.

  /ralph-loop PROMPT [options]   Start a loop
  /cancel-ralph                  Stop it at the end of the iteration
  /ralph-resume [WORDS]          Go on with a loop that stopped, or ask a finished one for more
  /ralph-status                  See where it stands
  /ralph [note TEXT | stop]      The same, a note or a stop, in mid-turn too (needs the mod)
  /ralph-prd IDEA or FILE        Make a plan of stories, for --prd

  /ralph-loop "Fix token refresh" --completion-promise DONE --verify "npm test"

${optionLines([...SESSION_KEYS, "restart", "new_baseline"])}

Edit .claude/ralph-loop.local.md to steer a running loop.
The ralph command is here already: type ! ralph --help. For your own terminal, until the next update: alias ralph=${quote(`node ${command}`)}`;
}

export function groupsOf(keys: readonly FlagKey[]): [title: string, keys: FlagKey[]][] {
  const grouped = Object.values(GROUPS).flat();
  const groups = Object.entries({ ...GROUPS, Other: keys.filter((key) => !grouped.includes(key)) });
  return groups.flatMap(([title, all]) => {
    const own = all.filter((key) => keys.includes(key));
    return own.length ? [[title, own]] : [];
  });
}

/** A long list is in groups, the main one first. */
export function optionBlocks(keys: readonly FlagKey[]): string[] {
  const lines = (own: readonly FlagKey[]) => own.map((key) => `  ${usageOf(key).padEnd(27)}${explain(key)}`).join("\n");
  return keys.length > 10 ? groupsOf(keys).map(([title, own]) => `${title}:\n${lines(own)}`) : [lines(keys)];
}

export function optionLines(keys: readonly FlagKey[]): string {
  return optionBlocks(keys).join("\n\n");
}

export function explain(key: FlagKey): string {
  const { help, fallback, kind } = OPTIONS[key];
  return `${help}${kind.repeatable ? " (repeatable)" : ""}${fallback ? ` (default: ${fallback})` : ""}`;
}
