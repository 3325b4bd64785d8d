// The one reader of a package's scripts.

import { type ParseError, parse } from "jsonc-parser";
import type { ProjectFacts } from "./facts.ts";
import { commandsIn } from "./shell.ts";

export const SCRIPT_FILES = ["package.json", "deno.json", "deno.jsonc", "composer.json"];

export type Manifest = Record<string, unknown>;
export type Scripts = Record<string, string | undefined>;

/** Those of a package.json, a deno.json or a composer.json. */
export function scriptsIn(text = ""): Scripts {
  const { scripts, tasks } = manifestIn(text) ?? {};
  const listed = Object.entries(scripts ?? tasks ?? {}).map(([name, script]) => [name, textOf(script)]);
  return Object.fromEntries(listed.filter(([, script]) => script !== undefined));
}

function textOf(script: unknown): string | undefined {
  if (Array.isArray(script)) return script.join("\n");
  const text = (script as { command?: unknown } | null)?.command ?? script;
  return typeof text === "string" ? text : undefined;
}

/** Deno's may have comments. */
export function manifestIn(text: string): Manifest | undefined {
  const errors: ParseError[] = [];
  const value: unknown = parse(text.trim(), errors, { allowTrailingComma: true });
  return !errors.length && typeof value === "object" && value ? (value as Manifest) : undefined;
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
