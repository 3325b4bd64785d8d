import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkWarnings } from "../agents/permissions.ts";
import { agentFrom, workersOf } from "../agents/roster.ts";
import { readIfThere, readJson } from "../common/files.ts";
import { WINDOWS } from "../common/platform.ts";
import type { Settings } from "../options/table.ts";
import { shellNotices } from "../process/windows-shell.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { Mode } from "../rules/events.ts";

export function agentWarnings(settings: Settings, mode: Mode, checks: string[] = [], sessionModel?: string): string[] {
  const { startsAgents } = DRIVERS[mode];
  const workers = startsAgents ? workersOf(settings) : [{ ...agentFrom("claude"), model: sessionModel }];
  const warnings = workers.flatMap(({ name, adapter }) => {
    const caveat = adapter ? adapter.caveat : "it runs with all your permissions";
    return caveat && !settings.yolo
      ? `${adapter ? name : "--agent-command"} cannot enforce the permission limits: ${caveat}.`
      : [];
  });
  const allChecks = [...(settings.verify ?? []), ...checks];
  if (startsAgents) warnings.push(...workers.flatMap((worker) => checkWarnings(worker, settings, allChecks)));
  if (settings.max_tokens && !workers[0]?.adapter)
    warnings.push("--agent-command reports no tokens, so --max-tokens counts only a reviewer's.");
  if (!settings.reviewer) return warnings;
  const { name, model, adapter } = agentFrom(settings.reviewer);
  // With no model named, these use the worker's.
  const inherits = !model && (!startsAgents || name === "goose");
  const same = (other?: string) => inherits || other === model || (!!model && !!other?.includes(model));
  if (workers.some((worker) => worker.name === name && same(worker.model))) {
    warnings.push(
      "The reviewer is the worker's own model, and shares its blind spots. For a second opinion name another: --reviewer AGENT:MODEL",
    );
  }
  if (name === "amp") warnings.push("amp has no read-only mode. If it changes files, its verdict is void.");
  if (settings.max_cost && !adapter?.reportsCost)
    warnings.push(`${name} reports no cost, so --max-cost does not count its reviews.`);
  return warnings;
}

/** On Windows, says which shell runs each of the user's commands, and refuses one that none there can. */
export function shellWarnings(settings: Settings, checks: string[] = []): string[] {
  if (!WINDOWS) return [];
  const { verify = [], setup, agent_command, wrap, notify } = settings;
  // What is wrapped gets the container's shell.
  const lines = [...(wrap ? [wrap] : [...verify, ...checks, setup, agent_command]), notify];
  return shellNotices([...new Set(lines.filter((line) => line !== undefined))]);
}

export function obviousCheck(dir: string): string | undefined {
  const has = (name: string) => existsSync(join(dir, name));
  const holds = (name: string, pattern: RegExp) => pattern.test(readIfThere(join(dir, name)) ?? "");
  const script = readJson<{ scripts?: { test?: unknown } }>(join(dir, "package.json"))?.scripts?.test;
  if (script && !String(script).includes("no test specified")) {
    if (has("pnpm-lock.yaml")) return "pnpm test";
    return has("yarn.lock") ? "yarn test" : "npm test";
  }
  if (has("Cargo.toml")) return "cargo test";
  if (has("go.mod")) return "go test ./...";
  if (has("pytest.ini") || has("conftest.py") || holds("pyproject.toml", /pytest/)) return "pytest";
  return holds("Makefile", /^test:/m) ? "make test" : undefined;
}
