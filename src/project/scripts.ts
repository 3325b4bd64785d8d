// The one reader of a package's scripts.

import { orUndefined } from "../common/errors.ts";
import type { ProjectFacts } from "./facts.ts";
import { commandsIn } from "./shell.ts";

export type Scripts = Record<string, string | undefined>;

export function scriptsIn(manifest = ""): Scripts {
  const { scripts } = orUndefined(() => JSON.parse(manifest.trim()) as { scripts?: object } | null) ?? {};
  return Object.fromEntries(Object.entries(scripts ?? {}).filter(([, script]) => typeof script === "string"));
}

export function scriptsOf(project: Pick<ProjectFacts, "read">): Scripts {
  return scriptsIn(project.read("package.json"));
}

/** The scripts that some words name, with their pre and post scripts. */
export function scriptsNamed(names: string[], words: string[]): string[] {
  const isNamed = (name: string) =>
    words.some((word) => word === name || (/\w:?\*+$/.test(word) && name.startsWith(word.replace(/\*+$/, ""))));
  return names.filter((name) => isNamed(name) || isNamed(name.replace(/^(pre|post)/, "")));
}

export function packageManagerIn(check: string): string | undefined {
  return wordsIn(check).find((word) => /^(npm|pnpm|yarn|bun)$/.test(word));
}

/** The text of the package scripts that a check names. */
export function scriptsBehind(project: Pick<ProjectFacts, "read">, check: string): string {
  const scripts = packageManagerIn(check) ? scriptsOf(project) : {};
  return scriptsNamed(Object.keys(scripts), wordsIn(check))
    .map((name) => scripts[name])
    .join("\n");
}

/** A check's words, and those of a quoted command too, as in sh -c "npm test". */
function wordsIn(check: string): string[] {
  return commandsIn(check).flatMap(({ words }) => words.flatMap((word) => word.split(" ")));
}
