// What a loop says as it starts or resumes: what differs from one run to the next, and no default.

import { isDeepStrictEqual } from "node:util";
import { orUndefined } from "../common/errors.ts";
import { pathFrom } from "../common/files.ts";
import { codeSpan, oneLine, plural } from "../common/text.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { demandsOf } from "../options/gates.ts";
import { isSet } from "../options/option.ts";
import { flagOf, OPTIONS, type SettingKey, type Settings, scoreCommand } from "../options/table.ts";
import { workKindOf } from "../options/work.ts";
import { quote } from "../process/shell.ts";
import { showLimits } from "../rules/budget.ts";
import { claimsOf } from "../rules/claims.ts";
import type { Run } from "../state/run.ts";
import type { Loop } from "../store/loop.ts";
import { projectDefaults } from "../store/settings.ts";

/** In characters. A command that came with a clone must not be able to hide its end. */
const WHOLE = 10_000;

/** These are put into words. Every other setting is shown as its flag. */
const CHECKS: SettingKey[] = ["verify", "protect", "holdout", "lower_score", "raise_score", "target_score"];
const LIMITS: SettingKey[] = ["max_iterations", "max_attempts", "max_time", "max_tokens", "max_cost"];

export function banner(loop: Loop): string[] {
  const { id, resumed, task, settings } = loop.run;
  const inFile = orUndefined(() => projectDefaults(loop.home)) ?? {};
  const isFromFile = (key: SettingKey) => isSet(inFile[key]) && isDeepStrictEqual(inFile[key], settings[key]);
  const others = loop.driver.keys.filter((key) => isUnusual(loop.run, key) && !isInWords(key));
  const fromFile = [CHECKS.some(isFromFile) && "the checks above", flagsOf(settings, others.filter(isFromFile))];
  const rows = {
    "Done when": doneWhen(loop.run),
    Limits: limitsOf(settings).join(", "),
    Options: flagsOf(
      settings,
      others.filter((key) => !isFromFile(key)),
    ),
    "From .claude/ralph.yaml": fromFile.filter(Boolean).join(", and "),
    "To steer": howToSteer(loop),
  };
  return [
    `Ralph ${id} ${resumed ? "resumed" : "started"}: ${oneLine(task, 100)}`,
    ...Object.entries(rows).flatMap(([label, text]) => (text ? `  ${label}: ${text}` : [])),
  ];
}

function isInWords(key: SettingKey): boolean {
  return [...CHECKS, ...LIMITS, "completion_promise"].includes(key);
}

function isUnusual({ settings, task, makesPlan }: Run, key: SettingKey): boolean {
  const value = settings[key];
  if (!isSet(value) || value === task || (makesPlan && key === "proof")) return false;
  return String(value) !== String(workKindOf(settings).defaults[key] ?? OPTIONS[key].fallback);
}

function flagsOf(settings: Settings, keys: SettingKey[]): string {
  const typed = (key: SettingKey, value: unknown) =>
    value === true ? flagOf(key) : `${flagOf(key)} ${quote(oneLine(String(value), WHOLE))}`;
  return keys.flatMap((key) => [settings[key]].flat().map((value) => typed(key, value))).join(" ");
}

function doneWhen(run: Run): string {
  const { settings } = run;
  if (run.makesPlan) return "the plan can be read";
  const gates = demandsOf(settings).map((demand) => oneLine(demand, WHOLE));
  const score = scoreCommand(settings);
  if (score) return [`the score of ${codeSpan(oneLine(score, WHOLE))} ${aimOf(settings)}`, ...gates].join(", and ");
  const claims = claimsOf(run);
  if (claims === "always") return gates.join(", and ");
  if (!claims.length) return "never, with no --completion-promise and no check: it runs until a limit";
  const promise = settings.completion_promise?.map((each) => oneLine(each)).join(" or ") || "so";
  const said = `the agent says ${promise}${settings.prd ? " of each story" : ""}`;
  return gates.length || settings.prd ? [said, ...gates].join(", and ") : `${said}; nothing checks that`;
}

function aimOf({ target_score, lower_score }: Settings): string {
  if (target_score !== undefined) return `${lower_score ? "falls" : "rises"} to ${target_score}`;
  return `${lower_score ? "falls" : "rises"} no further`;
}

function limitsOf(settings: Settings): string[] {
  const { max_iterations, max_attempts = DEFAULTS.attempts, prd } = settings;
  const attempts = prd ? [`${plural(max_attempts, "attempt")} a story`] : [];
  const isUncapped = prd ? max_iterations === 0 : !max_iterations;
  return [...attempts, ...(isUncapped ? ["any number of iterations"] : []), ...showLimits(settings)];
}

function howToSteer({ home, statePath, driver }: Loop): string {
  const note = driver.startsAgents ? 'ralph steer "a note"' : "type a message";
  return `${note}, or edit ${pathFrom(home, statePath)}. To stop: ${driver.commands.cancel}`;
}
