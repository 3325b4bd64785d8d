import type { Settings } from "../options/table.ts";

const GIT = ["add", "commit", "status", "diff", "log"].map((verb) => `git ${verb}`);

/** What an agent that we start may run, short of --yolo. `checks` are those besides --verify. */
export function allowedCommands({ verify = [], allow = [] }: Settings, checks: string[]): string[] {
  return [...new Set([...verify, ...checks, ...GIT, ...allow])];
}
