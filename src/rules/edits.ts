import { oneLine } from "../common/text.ts";
import { OPTIONS, SETTING_KEYS, type SettingKey, type Settings } from "../options/table.ts";

export interface Change {
  key: SettingKey;
  /** The change in words. */
  text: string;
  loosens: boolean;
}

export function compareSettings(before: Settings, after: Settings): Change[] {
  const shown = (value: unknown) => (value === undefined ? "(none)" : JSON.stringify(value));
  const off = (value: unknown) => (value === false || (Array.isArray(value) && !value.length) ? undefined : value);
  return SETTING_KEYS.filter((key) => shown(off(before[key])) !== shown(off(after[key]))).map((key) => ({
    key,
    text: `${key}: ${oneLine(shown(before[key]), 300)} → ${oneLine(shown(after[key]), 300)}`,
    loosens: loosens(key, before, after),
  }));
}

function loosens(key: SettingKey, before: Settings, after: Settings): boolean {
  if (key === "known_failures") return !!after[key];
  // Either one makes a different job of the loop, even when it is new.
  if (key === "prd" || key === "story") return true;
  if (OPTIONS[key].role !== "gate") return false;
  const was = [before[key] ?? []].flat();
  const is = [after[key] ?? []].flat();
  const excludes = (item: unknown) => key === "protect" && String(item).startsWith("!");
  return (
    was.some((item) => !excludes(item) && !is.includes(item)) ||
    (was.length > 0 && is.some((item) => excludes(item) && !was.includes(item)))
  );
}
