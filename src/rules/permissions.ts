import { codeSpan, oneLine } from "../common/text.ts";

const git = (verbs: string) => verbs.split(", ").map((verb) => `git ${verb}`);

const GIT_WRITES = git("add, commit, mv, rm, restore");
const GIT_READS = git(
  "status, diff, log, show, blame, grep, ls-files, ls-tree, cat-file, rev-parse, rev-list, merge-base, describe, shortlog, " +
    "check-ignore, branch --list, branch --show-current, tag --list, stash list, stash show, reflog show, worktree list",
);
const DENIALS_KEPT = 20;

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

/** No rule can allow a substitution, a subshell, a negation or a redirection for every agent. */
export function isIntricate(check: string): boolean {
  const expanded = check.replace(/"(?:\\.|[^"\\])*"|'[^']*'/g, (quoted) => (quoted.startsWith("'") ? "" : quoted));
  const bare = expanded.replace(/"(?:\\.|[^"\\])*"/g, "");
  return /\$\(|`/.test(expanded) || /[(\n]|(^|\s)! |[<>](?!&)/.test(bare);
}

/** Denied commands that begin with the same two words, and all the words that they share. */
export interface Denial {
  what: string;
  count: number;
}

export function withDenial(denials: Denial[], what: string): Denial[] {
  const words = what.split(" ");
  const like = denials.find((each) => each.what.split(" ", 2).join() === words.slice(0, 2).join());
  const parts = like?.what.split(" ").findIndex((word, at) => word !== words[at]) ?? -1;
  const shared = parts < 0 ? (like?.what ?? what) : words.slice(0, parts).join(" ");
  const others = denials.filter((each) => each !== like);
  return [...others, { what: shared, count: (like?.count ?? 0) + 1 }].slice(-DENIALS_KEPT);
}

export function allowFlag(what: string): string {
  return `--allow '${oneLine(what).replaceAll("'", "'\\''")}'`;
}
