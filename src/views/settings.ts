import { oneLine } from "../common/text.ts";
import { flagOf, OPTIONS, RUNNER_KEYS, type SettingKey, type Settings, scoreCommand } from "../options/table.ts";

/** For a dry run: every setting in force, defaults included. */
export function settingLines(settings: Settings): string[] {
  const { verify, prd, agent_command } = settings;
  const applies: Partial<Record<SettingKey, unknown>> = {
    verify_timeout: verify ?? prd ?? scoreCommand(settings),
    max_attempts: prd,
    proof: false,
    commit_message: prd,
    agent: !agent_command,
    stall_limit: false,
  };
  const keys = RUNNER_KEYS.filter(
    (key) => key !== "proof" || verify || prd || settings.holdout || scoreCommand(settings),
  );
  return keys.flatMap((key) => {
    const idle = key in applies && !applies[key];
    const value =
      key === "max_iterations" ? capInWords(settings) : (settings[key] ?? (idle ? [] : OPTIONS[key].fallback));
    const shown = [value ?? []].flat().map((each) => oneLine(String(each), 300));
    return shown.map((value) => `  ${flagOf(key).slice(2).padEnd(19)}${value}`);
  });
}

function capInWords({ max_iterations, prd }: Settings): string | number {
  if (max_iterations === undefined && prd) return "max-attempts for each open story";
  return max_iterations || "0 (unlimited)";
}
