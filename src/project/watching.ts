// Checks that wait for changes instead of ending, even with no terminal.

import type { ProjectFacts } from "./facts.ts";
import { manifestIn, scriptsBehind } from "./scripts.ts";

/** Later ones run once where there is no terminal. */
const WATCHING_VITEST = /^([012]|3\.0)\./;

export function watchFlagIn(text: string): string | undefined {
  return /--watch(All)?(?![\w=-]| false)/.exec(text)?.[0];
}

/** The flag that has the test runner in some shell text run once, if it would otherwise watch. */
export function flagToRunOnce(text: string): string | undefined {
  if (/--watch(All)?[= ]false|--no-watch|\bCI=/.test(text)) return undefined;
  if (/\bvitest(?=$|[\s;&|)])/.test(text) && !/\bvitest run\b|--run\b/.test(text)) return "--run";
  return /\b(react-scripts|craco) test\b/.test(text) ? "--watchAll=false" : undefined;
}

/** What to change in a check that would never end. */
export function fixForWatching(project: Pick<ProjectFacts, "read">, check: string): string | undefined {
  const text = `${check}\n${scriptsBehind(project, check)}`;
  const watchFlag = watchFlagIn(text);
  if (watchFlag) return `Run it without ${watchFlag}`;
  const flag = flagToRunOnce(text);
  if (!flag || (flag === "--run" && !hasWatchingVitest(project))) return undefined;
  return `Add ${/\bnpm /.test(check) && !check.includes(" -- ") ? "-- " : ""}${flag} to the test command`;
}

function hasWatchingVitest(project: Pick<ProjectFacts, "read">): boolean {
  const { version } = manifestIn(project.read("node_modules/vitest/package.json")) ?? {};
  return WATCHING_VITEST.test(String(version));
}
