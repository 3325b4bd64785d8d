import { pathFrom } from "../common/files.ts";
import { oneLine } from "../common/text.ts";
import { flagOf, OPTIONS, type SettingKey, type Settings, scoreCommand } from "../options/table.ts";
import { claimsOf } from "../rules/claims.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { Mode } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";

/** What a loop says as it starts or resumes. */
export function banner(loop: Loop): string[] {
  const { id, resumed, mode, settings, failedAtBaseline } = loop.run;
  const lines = [
    `Ralph ${id} ${resumed ? "resumed" : "started"}. Edit ${pathFrom(loop.home, loop.statePath)} to steer it.`,
    ...settingLines(settings, mode),
  ];
  const claims = claimsOf(loop.run);
  return failedAtBaseline && !claims.length
    ? [...lines, "With no --completion-promise and no gate, it runs until its cap."]
    : lines;
}

/** Every setting in force, defaults included. */
export function settingLines(settings: Settings, mode: Mode): string[] {
  const { verify, prd, agent_command } = settings;
  const applies: Partial<Record<SettingKey, unknown>> = {
    verify_timeout: verify ?? prd ?? scoreCommand(settings),
    max_attempts: prd,
    proof: false,
    commit_message: prd,
    agent: !agent_command,
    stall_limit: false,
  };
  const keys = DRIVERS[mode].keys.filter(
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
