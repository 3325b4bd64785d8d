import { checkWarnings, choresNotice } from "../agents/permissions.ts";
import { agentFrom, workersOf } from "../agents/roster.ts";
import { WINDOWS } from "../common/platform.ts";
import { codeSpan, oneLine } from "../common/text.ts";
import type { Settings } from "../options/table.ts";
import { judgingCommands } from "../options/work.ts";
import { shellNotices } from "../process/windows-shell.ts";
import { choresIn } from "../project/chores.ts";
import { factsOf } from "../project/facts.ts";
import { lineOf, surveyChecks } from "../project/survey.ts";
import { fixForWatching } from "../project/watching.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { Mode } from "../state/events.ts";
import type { Notice } from "../store/told.ts";

export function agentWarnings(settings: Settings, mode: Mode, checks: string[] = [], sessionModel?: string): Notice[] {
  const { startsAgents } = DRIVERS[mode];
  const workers = startsAgents ? workersOf(settings) : [{ ...agentFrom("claude"), model: sessionModel }];
  const programs = [...new Map(workers.map((worker) => [worker.name, worker])).values()];
  const warnings: Notice[] = programs.flatMap(({ name, adapter }) => {
    const caveat = adapter ? adapter.caveat : "it runs with all your permissions";
    return caveat && !settings.yolo
      ? `${adapter ? name : "--agent-command"} cannot enforce the permission limits: ${caveat}.`
      : [];
  });
  const allChecks = [...judgingCommands(settings), ...checks];
  if (startsAgents) warnings.push(...programs.flatMap((worker) => checkWarnings(worker, settings, allChecks)));
  if (settings.max_tokens && !workers[0]?.adapter)
    warnings.push("--agent-command reports no tokens, so --max-tokens counts only a reviewer's.");
  if (!settings.reviewer) return warnings;
  const { name, model, adapter } = agentFrom(settings.reviewer);
  // With no model named, these use the worker's.
  const inherits = !model && (!startsAgents || name === "goose");
  const same = (other?: string) => inherits || other === model || (!!model && !!other?.includes(model));
  if (workers.some((worker) => worker.name === name && same(worker.model))) {
    warnings.push({
      once: "The reviewer is the worker's own model, and shares its blind spots. For a second opinion name another: --reviewer AGENT:MODEL",
    });
  }
  if (name === "amp") warnings.push("amp has no read-only mode. If it changes files, its verdict is void.");
  if (settings.max_cost && !adapter?.reportsCost)
    warnings.push(`${name} reports no cost, so --max-cost does not count its reviews.`);
  return warnings;
}

/** On Windows, says which shell runs each of the user's commands, and refuses one that none there can. */
export function shellWarnings(settings: Settings, checks: string[] = []): Notice[] {
  if (!WINDOWS) return [];
  const { setup, agent_command, wrap, notify } = settings;
  // What is wrapped gets the container's shell.
  const lines = [...(wrap ? [wrap] : [...judgingCommands(settings), ...checks, setup, agent_command]), notify];
  return shellNotices([...new Set(lines.filter((line) => line !== undefined))]).map((once) => ({ once }));
}

export function watchingWarnings(dir: string, checks: string[]): string[] {
  if (process.env.CI) return [];
  const project = factsOf(dir);
  return checks.flatMap((check) => {
    const fix = fixForWatching(project, check);
    return fix ? `Warning: ${codeSpan(oneLine(check, 100))} watches for changes, so it may never end. ${fix}.` : [];
  });
}

export function ungatedWarning(dir: string): string {
  const [likely] = surveyChecks(dir).checks.filter(({ purpose }) => purpose === "tests");
  const fix = likely
    ? `add: --verify "${lineOf(likely)}". Or, for every loop here,`
    : "give it a check with --verify, or";
  return `No gate will check the work. To prove that it is done, ${fix} type: ralph init`;
}

/** Only where Ralph sets the agent's permissions, and they hold. */
export function choresNotices(dir: string, settings: Settings, mode: Mode, checks: string[]): string[] {
  const isLimited =
    DRIVERS[mode].startsAgents &&
    !settings.yolo &&
    workersOf(settings).some(({ adapter }) => adapter && !adapter.caveat);
  const notice = isLimited && judgingCommands(settings).length + checks.length > 0 && choresNotice(choresIn(dir));
  return notice ? [notice] : [];
}
