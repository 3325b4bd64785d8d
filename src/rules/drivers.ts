import type { Settings } from "../options/table.ts";
import { OPTIONS, RUNNER_KEYS, SESSION_KEYS, SETTING_KEYS, type SettingKey } from "../options/table.ts";
import type { Driver, Mode } from "../state/events.ts";

/** What differs between the two drivers. */
export interface DriverTraits {
  /** What drives, and where, in words. */
  name: string;
  where: string;
  /** What to tell its user to type. */
  commands: { start: string; resume: string; cancel: string };
  /** The settings that it takes. */
  keys: readonly SettingKey[];
  /** The driver starts a fresh agent for each iteration, and sets its permissions. Otherwise the agent is the user's session. */
  startsAgents: boolean;
  /** One process lives through the whole run and watches the state file. Otherwise it wakes between iterations. */
  staysAlive: boolean;
}

export const DRIVERS: Record<Mode, DriverTraits> = {
  session: {
    name: "Claude Code session",
    where: "in a session",
    commands: { start: "/ralph-loop", resume: "/ralph-resume", cancel: "/cancel-ralph" },
    keys: SETTING_KEYS.filter((key) => SESSION_KEYS.includes(key) || OPTIONS[key].sessionDefault),
    startsAgents: false,
    staysAlive: false,
  },
  runner: {
    name: "runner",
    where: "in a terminal",
    commands: { start: "ralph run", resume: "ralph resume", cancel: "ralph cancel" },
    keys: RUNNER_KEYS,
    startsAgents: true,
    staysAlive: true,
  },
};

/** Which driver a run has, and what its session offers. */
export type Seat = Pick<Driver, "mode" | "hasMod">;

/** Whether the driver learns what an iteration cost. */
export function knowsCost({ mode, hasMod }: Seat): boolean {
  return DRIVERS[mode].startsAgents || !!hasMod;
}

/** Whether each iteration begins with no memory of the last. */
export function beginsFresh({ mode, hasMod, settings }: Seat & { settings: Settings }): boolean {
  return DRIVERS[mode].startsAgents || (!!hasMod && settings.reinject === "fresh");
}
