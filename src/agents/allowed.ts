import { codeSpan, escapeRegExp } from "../common/text.ts";
import type { Chores } from "../project/chores.ts";

const git = (verbs: string) => verbs.split(", ").map((verb) => `git ${verb}`);

const MOST_SHOWN = 70;
const GIT_WRITES = git("add, commit, mv, rm, restore");
const GIT_READS = git(
  "status, diff, log, show, blame, grep, ls-files, ls-tree, cat-file, rev-parse, rev-list, merge-base, describe, shortlog, " +
    "check-ignore, branch --list, branch --show-current, tag --list, stash list, stash show, reflog show, worktree list",
);

/** What an agent that we start may run, short of --yolo, besides git. */
export interface Permissions {
  commands: string[];
  /** Checks that an agent may refuse as they are written, and the command that runs each from a file. */
  scripts: { check: string; path: string; command: string }[];
  /** In a run with a check, through which the agent can run any code already. */
  chores?: Chores;
}

export function allowedCommands({ commands, scripts, chores }: Permissions): string[] {
  return [
    ...commands,
    ...scripts.map(({ command }) => command),
    ...(chores?.commands ?? []),
    ...GIT_WRITES,
    ...GIT_READS,
  ];
}

/** With * for any text. What the user has allowed by name is never among them. */
export function forbiddenCommands({ commands, chores }: Permissions): string[] {
  return (chores?.forbidden ?? []).filter(
    (glob) => !commands.some((command) => new RegExp(`^${patternOf(glob)}$`).test(command)),
  );
}

export function patternOf(glob: string): string {
  return glob.split("*").map(escapeRegExp).join(".*");
}

export function showPermissions({ commands, scripts, chores }: Permissions): string {
  const usual = [...(chores?.shown.slice(0, MOST_SHOWN) ?? []), ...GIT_WRITES].filter(
    (each) => !commands.includes(each),
  );
  const listed = [...commands.map(codeSpan), ...byProgram(usual)].join(", ");
  const sentences = [
    `You may edit files, and run these commands with any arguments: ${listed}, and git's commands that only read.`,
    "Others may be denied.",
    chores?.managers.length && "Install nothing globally.",
    chores?.advice,
  ];
  return [
    sentences.filter(Boolean).join(" "),
    ...scripts.map(({ check, command }) => `Run ${codeSpan(check)} as: ${codeSpan(command)}`),
  ].join("\n");
}

/** As in `git add|commit`. */
function byProgram(commands: string[]): string[] {
  const groups = new Map<string, string[]>();
  for (const command of new Set(commands)) {
    const [, start = command, last] = /^(.*) (\S+)$/.exec(command) ?? [];
    groups.set(start, [...(groups.get(start) ?? []), ...(last ? [last] : [])]);
  }
  return [...groups].map(([start, lasts]) => codeSpan(`${start} ${lasts.join("|")}`.trim()));
}
