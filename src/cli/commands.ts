import { type FlagKey, PLANNER_KEYS, RUNNER_KEYS, SESSION_KEYS } from "../options/table.ts";
import type { Action } from "./command.ts";

export interface Command {
  /** What may follow the name, besides options. */
  usage: string;
  /** The command takes any number of words, as one text. Otherwise one at most. */
  takesText?: boolean;
  help: string;
  keys: FlagKey[];
  /** Loaded on demand, so that a status line does not pay for the report. */
  load(): Promise<Action>;
}

const LOADERS = {
  run: () => import("./run.ts"),
  resume: () => import("./resume.ts"),
  start: () => import("./start.ts"),
  init: () => import("./init.ts"),
  control: () => import("./control.ts"),
  status: () => import("./status.ts"),
  history: () => import("./history.ts"),
  plan: () => import("./plan.ts"),
  branch: () => import("./branch.ts"),
  doctor: () => import("./doctor.ts"),
};

export const COMMANDS: Record<string, Command> = {
  run: {
    usage: "[PROMPT or FILE]",
    takesText: true,
    help: "Loop with a fresh agent each time",
    keys: [...RUNNER_KEYS, "restart", "detach", "json", "dry_run"],
    load: async () => (await LOADERS.run()).run,
  },
  start: {
    usage: "PROMPT",
    takesText: true,
    help: "From an agent's shell: loop in its Claude Code session",
    keys: [...SESSION_KEYS, "restart"],
    load: async () => (await LOADERS.start()).start,
  },
  resume: {
    usage: "[WORDS]",
    takesText: true,
    help: "Go on with a loop that stopped, or ask a completed one for more",
    keys: [...RUNNER_KEYS, "new_baseline", "detach", "json", "run"],
    load: async () => (await LOADERS.resume()).resume,
  },
  cancel: { usage: "", help: "End the loop now", keys: ["run"], load: async () => (await LOADERS.control()).cancel },
  pause: {
    usage: "",
    help: "Stop when this iteration ends",
    keys: ["run"],
    load: async () => (await LOADERS.control()).pause,
  },
  steer: {
    usage: "NOTE",
    takesText: true,
    help: "Add a note to the prompts to come",
    keys: ["run"],
    load: async () => (await LOADERS.control()).steer,
  },
  status: {
    usage: "",
    help: "Show where loops stand",
    keys: ["json", "watch", "line", "run"],
    load: async () => (await LOADERS.status()).status,
  },
  log: {
    usage: "",
    help: "Show what happened",
    keys: ["follow", "json", "run"],
    load: async () => (await LOADERS.status()).log,
  },
  diff: {
    usage: "[N]",
    help: "Show what an iteration changed",
    keys: ["all", "run"],
    load: async () => (await LOADERS.history()).diff,
  },
  rollback: {
    usage: "N",
    help: "Undo what the run changed after iteration N; 0 is the start",
    keys: ["dry_run", "run"],
    load: async () => (await LOADERS.history()).rollback,
  },
  report: {
    usage: "",
    help: "Write a page about a run",
    keys: ["out", "markdown", "run"],
    load: async () => (await LOADERS.history()).report,
  },
  pr: {
    usage: "",
    help: "Push a run's branch, and open or update its pull request",
    keys: ["run"],
    load: async () => (await LOADERS.branch()).pr,
  },
  clean: {
    usage: "",
    help: "Remove the worktrees of finished runs",
    keys: ["dry_run"],
    load: async () => (await LOADERS.branch()).clean,
  },
  plan: {
    usage: "[FILE]",
    help: "Show a plan, or make one with --from",
    keys: ["json", "ready", "from", "out", ...PLANNER_KEYS],
    load: async () => (await LOADERS.plan()).plan,
  },
  init: {
    usage: "",
    help: "Find this project's checks, and gate every loop with them",
    keys: ["dry_run", "verify_timeout"],
    load: async () => (await LOADERS.init()).init,
  },
  doctor: { usage: "", help: "Check the set-up", keys: [], load: async () => (await LOADERS.doctor()).doctor },
};
