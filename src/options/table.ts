import { DEFAULT_COMMIT, DEFAULTS } from "./defaults.ts";
import { GATE_OPTIONS } from "./gates.ts";
import type { Option, ValuesOf } from "./option.ts";
import * as kinds from "./values.ts";

const command = kinds.text("CMD");
const file = kinds.text("FILE");
const runner = { only: "runner" } as const;
/** Any change makes a different job of the loop, even when the key is new. */
const job = { role: "gate", loosens: () => true } as const;
const flagOnly = { only: "runner", role: "flagOnly" } as const;

/** What a loop stores. `--x-y` is the key `x_y` in the state file and in .claude/ralph.yaml. */
export const SETTINGS = {
  max_iterations: {
    kind: kinds.count,
    example: "20",
    fallback: `${DEFAULTS.iterations}; with a plan, --max-attempts for each open story`,
    help: "Stop after this many iterations; 0 is unlimited",
  },
  min_iterations: { kind: kinds.count, example: "3", help: "Pass over earlier claims, of done or blocked" },
  completion_promise: { kind: kinds.promises, example: "DONE", help: "What the agent says in <promise> to claim done" },
  prompt_file: { kind: file, example: "PROMPT.md", help: "Read the prompt from this file before each iteration" },
  ...GATE_OPTIONS,
  prd: { kind: file, ...job, example: "prd.json", help: "Work through the stories of this plan" },
  story: { kind: kinds.text("ID"), ...job, example: "US-001", help: "Work on this story only" },
  max_attempts: {
    kind: kinds.positive,
    example: "3",
    fallback: String(DEFAULTS.attempts),
    help: "Set a story aside after this many iterations",
  },
  commit_message: {
    kind: kinds.text("TEXT"),
    example: '"[ID]: [Title]"',
    fallback: DEFAULT_COMMIT,
    help: "The message of a story's commit, or of a task's under --worktree",
  },
  lower_score: {
    kind: command,
    ...job,
    example: '"node bench.js"',
    help: "Keep what lowers the number that this prints, and undo the rest",
  },
  raise_score: { kind: command, ...job, example: '"./coverage.sh"', help: "The same, for a number that should rise" },
  target_score: {
    kind: kinds.number,
    role: "gate",
    loosens: (before?: number, after?: number, settings?: Record<string, unknown>) =>
      before !== undefined && (after === undefined || after > before === !!settings?.lower_score),
    example: "90",
    help: "The score at which the work is done",
  },
  max_time: { kind: kinds.duration, example: "8h", help: "Stop after this long; time paused is not counted" },
  max_tokens: { kind: kinds.tokens, example: "5M", help: "Stop after this many input, output and cache-write tokens" },
  max_cost: {
    kind: kinds.dollars,
    example: "20",
    help: "Stop at this cost; only for agents that report it, and sessions with the mod",
  },
  stall_limit: {
    kind: kinds.count,
    example: "5",
    fallback: `${DEFAULTS.stall}; with a score, ${DEFAULTS.climbStall}`,
    help: "Stop after this many iterations in a row that are idle, or gain no score; 0 is off",
  },
  no_checkpoints: { kind: kinds.toggle, help: "Take no snapshots of the work tree" },
  notify: {
    kind: command,
    role: "flagOnly",
    example: "./notify.sh",
    help: "Run this when the loop ends, pauses or waits for a person",
  },
  reinject: {
    kind: kinds.choice("block", "context", "fresh"),
    only: "session",
    example: "context",
    fallback: "block",
    help: "How the prompt returns: context sends one copy and no error label; fresh rewinds the conversation first",
  },
  agent: {
    kind: kinds.agents,
    ...runner,
    example: "claude",
    fallback: "claude",
    help: "The agent (alias --tool); later ones stand in while it is down",
  },
  escalate: { kind: kinds.toggle, ...runner, help: "Let the next agent of --agent take over when one is stuck" },
  agent_command: { kind: command, ...flagOnly, example: "./agent", help: "Any other agent: prompt in, reply out" },
  agent_args: { kind: kinds.list("ARG"), ...flagOnly, help: "An argument for the first agent, like those after --" },
  model: { kind: kinds.text("MODEL"), ...runner, example: "sonnet", help: "The first agent's model" },
  allow: {
    kind: kinds.list("CMD"),
    ...flagOnly,
    example: '"docker compose up"',
    help: "Let the agent run this command too",
  },
  yolo: { kind: kinds.toggle, ...flagOnly, help: "Lift the agent's permission limits" },
  sandbox: { kind: kinds.toggle, ...flagOnly, help: "Confine the agent, the reviewer and the checks with bubblewrap" },
  wrap: { kind: command, ...flagOnly, example: '"docker exec -i box"', help: "Put this before each of those commands" },
  timeout: {
    kind: kinds.duration,
    ...runner,
    example: "30m",
    fallback: DEFAULTS.timeout,
    help: "End an agent that takes longer over one iteration",
  },
  worktree: {
    kind: kinds.toggle,
    ...flagOnly,
    help: "Work in a checkout of its own, on a new branch; yours is not touched",
  },
  branch: {
    kind: kinds.text("NAME"),
    ...flagOnly,
    example: "fix-login",
    help: "With --worktree: the branch to begin or continue",
  },
  pr: { kind: kinds.toggle, ...flagOnly, help: "At the end, push the branch and open a pull request" },
  ci: {
    kind: kinds.toggle,
    ...flagOnly,
    help: "As --pr; then wait for its checks, and fix what fails, three times at most",
  },
  parallel: { kind: kinds.positive, ...runner, example: "4", help: "Work on this many stories at once, in worktrees" },
  setup: {
    kind: command,
    ...flagOnly,
    sessionDefault: true,
    example: '"npm ci"',
    help: "Prepare each new worktree, and the proof's copy",
  },
} satisfies Record<string, Option>;

/** Flags of one command, which no file stores. */
const ONE_TIME = {
  restart: { kind: kinds.toggle, help: "Archive the plan's branch and begin it again" },
  new_baseline: {
    kind: kinds.toggle,
    help: "Accept the protected files, the tests and the plan's flags as they are now",
  },
  run: { kind: kinds.text("ID"), example: "k3x9", help: "Pick a run" },
  detach: { kind: kinds.toggle, help: "Go on in the background, once it has started" },
  all: { kind: kinds.toggle, help: "The whole run, from its start" },
  json: { kind: kinds.toggle, help: "Print JSON" },
  dry_run: { kind: kinds.toggle, help: "Print what would be done, and change nothing" },
  watch: { kind: kinds.toggle, help: "Redraw until the loop ends" },
  line: { kind: kinds.toggle, help: "One line for a status bar; nothing when no loop needs it" },
  follow: { kind: kinds.toggle, help: "Go on printing until the loop ends" },
  out: { kind: file, example: "report.html", help: "Write to this file" },
  markdown: { kind: kinds.toggle, help: "Make a pull request's description" },
  from: { kind: file, example: "idea.md", help: "Have an agent make a plan from this file" },
  ready: { kind: kinds.toggle, help: "Only the stories that can start now" },
  help: { kind: kinds.toggle, help: "Show help" },
} satisfies Record<string, Option>;

export type Settings = ValuesOf<typeof SETTINGS>;
export type Flags = Settings & ValuesOf<typeof ONE_TIME>;
export type SettingKey = keyof Settings;
export type FlagKey = keyof Flags;

export const OPTIONS: Record<FlagKey, Option> = { ...SETTINGS, ...ONE_TIME };
export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];
export const SESSION_KEYS = SETTING_KEYS.filter((key) => OPTIONS[key].only !== "runner");
export const RUNNER_KEYS = SETTING_KEYS.filter((key) => OPTIONS[key].only !== "session");
export const FLAG_ONLY_KEYS = SETTING_KEYS.filter((key) => OPTIONS[key].role === "flagOnly");
/** What `ralph plan --from` takes: the agent and its limits, but no gate. */
export const PLANNER_KEYS = RUNNER_KEYS.filter(
  (key) =>
    (OPTIONS[key].only &&
      !["parallel", "setup", "holdout", "worktree", "branch", "pr", "ci", "escalate"].includes(key)) ||
    /^max_(?!attempts)/.test(key),
);

export function flagOf(key: string): string {
  return `--${key.replaceAll("_", "-")}`;
}

/** The given keys, where they have a value. */
export function pick(flags: Flags, keys: readonly SettingKey[]): Settings {
  return Object.fromEntries(keys.filter((key) => flags[key] !== undefined).map((key) => [key, flags[key]]));
}

export function omit(settings: Settings, keys: readonly SettingKey[]): Settings {
  return pick(
    settings,
    SETTING_KEYS.filter((key) => !keys.includes(key)),
  );
}

/** With the flags that others stand for. */
export function withImplied(flags: Flags): Flags {
  return flags.ci ? { ...flags, pr: true } : flags;
}

/** The command whose number a climb improves. */
export function scoreCommand({ lower_score, raise_score }: Settings): string | undefined {
  return lower_score ?? raise_score;
}
