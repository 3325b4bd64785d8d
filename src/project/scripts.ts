import { attempt } from "../common/errors.ts";

/** What can be seen of a project without running anything. */
export interface ProjectFacts {
  /** Empty if the file is not there. */
  read(path: string): string;
  has(...anyOf: string[]): boolean;
  isOnPath(program: string): boolean;
}

export function scriptsIn(project: Pick<ProjectFacts, "read">): Record<string, string | undefined> {
  const { scripts } = attempt(() => JSON.parse(project.read("package.json")) as { scripts?: object } | null) ?? {};
  return Object.fromEntries(Object.entries(scripts ?? {}).filter(([, script]) => typeof script === "string"));
}

/** The text of the package scripts that a check names. */
export function scriptsBehind(project: Pick<ProjectFacts, "read">, check: string): string {
  const scripts = /\b(npm|pnpm|yarn|bun)\b/.test(check) ? scriptsIn(project) : {};
  const words = check.split(/\s+/).filter((word) => Object.hasOwn(scripts, word));
  return words.map((word) => scripts[word]).join("\n");
}
