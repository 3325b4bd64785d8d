import { oneLine } from "../common/text.ts";
import { milliseconds } from "../common/units.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { isSet, losesValue } from "../options/option.ts";
import { OPTIONS, SETTING_KEYS, type SettingKey, type Settings } from "../options/table.ts";
import type { Run } from "../state/run.ts";
import { capOf } from "./budget.ts";

export interface SettingChange {
  key: SettingKey;
  /** The change in words. */
  text: string;
  loosens: boolean;
}

export function compareSettings(before: Settings, after: Settings): SettingChange[] {
  const changed = SETTING_KEYS.filter((key) => inForce(before[key]) !== inForce(after[key]));
  return changed.map((key) => {
    const { role, loosens = losesValue } = OPTIONS[key];
    return {
      key,
      text: `${key}: ${shown(before[key])} → ${shown(after[key])}`,
      loosens: role === "gate" && loosens(before[key], after[key], after),
    };
  });
}

/** Equal for two settings whose gates would give the same verdict. */
export function gateFingerprint(settings: Settings): string {
  return SETTING_KEYS.filter((key) => OPTIONS[key].role === "gate")
    .map((key) => inForce(settings[key]))
    .join();
}

function inForce(value: unknown): string {
  return isSet(value) ? JSON.stringify(value) : "";
}

function shown(value: unknown): string {
  return value === undefined ? "(none)" : oneLine(JSON.stringify(value), 300);
}

/** What ends a loop, each with the amount that holds when it is not set. 0 is no limit. */
const LIMIT_DEFAULTS = {
  max_iterations: 0,
  max_time: 0,
  max_tokens: 0,
  max_cost: 0,
  stall_limit: 0,
  max_attempts: DEFAULTS.attempts,
  timeout: DEFAULTS.timeout,
  verify_timeout: DEFAULTS.verifyTimeout,
};

/** The changes that would let a run go on for longer. */
export function raisedLimits(run: Run, after: Settings): SettingChange[] {
  const amount = (settings: Settings, key: keyof typeof LIMIT_DEFAULTS) => {
    const value = key === "max_iterations" ? capOf({ ...run, settings }) : (settings[key] ?? LIMIT_DEFAULTS[key]);
    return (typeof value === "string" ? milliseconds(value) : value) || Number.POSITIVE_INFINITY;
  };
  const isLimit = (key: string): key is keyof typeof LIMIT_DEFAULTS => key in LIMIT_DEFAULTS;
  const changes = compareSettings(run.settings, after);
  return changes.filter(({ key }) => isLimit(key) && amount(after, key) > amount(run.settings, key));
}
