import { codeSpan } from "../common/text.ts";

const git = (verbs: string) => verbs.split(", ").map((verb) => `git ${verb}`);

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
}

export function allowedCommands({ commands, scripts }: Permissions): string[] {
  return [...commands, ...scripts.map(({ command }) => command), ...GIT_WRITES, ...GIT_READS];
}

export function showPermissions({ commands, scripts }: Permissions): string {
  const listed = [...commands, ...GIT_WRITES].map(codeSpan).join(", ");
  return [
    `You may edit files, and run these commands with any arguments: ${listed}, and git's commands that only read. Others may be denied.`,
    ...scripts.map(({ check, command }) => `Run ${codeSpan(check)} as: ${codeSpan(command)}`),
  ].join("\n");
}
