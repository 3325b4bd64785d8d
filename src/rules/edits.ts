import { oneLine } from "../common/text.ts";
import { isSet, losesValue } from "../options/option.ts";
import { OPTIONS, SETTING_KEYS, type SettingKey, type Settings } from "../options/table.ts";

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
      loosens: role === "gate" && loosens(before[key], after[key]),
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
