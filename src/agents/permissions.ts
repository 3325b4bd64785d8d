import { join } from "node:path";
import { codeSpan, digest, firstFew, oneLine } from "../common/text.ts";
import type { Settings } from "../options/table.ts";
import { quote } from "../process/shell.ts";
import type { Chores } from "../project/chores.ts";
import { choresIn } from "../project/chores.ts";
import { factsOf } from "../project/facts.ts";
import { packageManagerIn, scriptsBehind } from "../project/scripts.ts";
import { commandsIn, isPlainShell } from "../project/shell.ts";
import { runnersIn } from "../project/test-runners.ts";
import type { Run } from "../state/run.ts";
import type { Permissions } from "./allowed.ts";
import type { Agent } from "./roster.ts";

/** `checks` are those besides --verify. `folder` is the run's own. */
export function permissionsIn(
  dir: string,
  folder: string,
  { settings, makesPlan }: Pick<Run, "settings" | "makesPlan">,
  checks: string[],
): Permissions {
  const all = [...(settings.verify ?? []), ...checks];
  const scripts = all.filter(needsScript).map((check) => {
    const path = join(folder, "checks", `${digest(check)}.sh`);
    return { check, path, command: `sh ${quote(path)}` };
  });
  const runners = all.flatMap((check) => runnersBehind(dir, check));
  return {
    commands: [...new Set([...all, ...runners, ...(settings.allow ?? [])])],
    scripts,
    chores: all.length && !makesPlan ? choresIn(dir) : undefined,
  };
}

/** What the start says of the commands that the agent gets unasked. */
export function choresNotice({ managers, shown }: Chores): string | undefined {
  const abilities = [
    managers.length > 0 && `install with ${managers.join(", ")} (never globally)`,
    shown.length > 0 && "run the project's commands that build, test, lint, format or generate",
  ].filter(Boolean);
  return abilities.length ? `Besides the checks, the agent may ${abilities.join(", and ")}.` : undefined;
}

/** No rule can allow more than plain commands for every agent. */
export function needsScript(check: string): boolean {
  return !isPlainShell(check);
}

/** A check's test runner without its arguments, so that the agent can run one file. */
function runnersBehind(dir: string, check: string): string[] {
  const direct = runnersIn(check).map(({ start }) => start);
  const manager = packageManagerIn(check);
  if (!manager) return direct;
  const inScripts = runnersIn(scriptsBehind(factsOf(dir), check));
  const launchers = ["npx", ...(manager === "npm" ? [] : [manager, `${manager} exec`])];
  const launched = inScripts.flatMap(({ runner, start }) =>
    runner.isPackage ? launchers.map((launcher) => `${launcher} ${runner.program}`) : start,
  );
  return [...direct, ...launched];
}

/** What the start says of the checks that the agent cannot run as they are. */
export function checkWarnings({ name, adapter }: Agent, settings: Settings, checks: string[]): string[] {
  if (settings.yolo || !adapter || !checks.length) return [];
  const limit = settings.sandbox ? undefined : adapter.checkLimit?.(settings.agent_args ?? []);
  const intricate = adapter.caveat ? [] : firstFew(checks.filter(needsScript), 3);
  const asScript = (check: string) =>
    `${name} may be denied ${codeSpan(oneLine(check, 100))} as it is written, so it is given a script that runs it.`;
  return [limit ?? [], intricate.map(asScript)].flat();
}

/** Agents judge each part of `a && b` by itself. */
export function withParts(commands: string[]): string[] {
  const parts = commands.flatMap(commandsIn).filter(({ captured }) => !captured);
  return [...new Set([...commands, ...parts.map(({ text }) => text)].map((part) => part.trim()).filter(Boolean))];
}
