// What is known of each kind of work without loading its code. engine/load.ts has the other half of each row.

import { DEFAULTS } from "./defaults.ts";
import type { Settings } from "./table.ts";
import { scoreCommand } from "./table.ts";

export interface WorkKind {
  key: "plan" | "score" | "task";
  isOn(settings: Settings): boolean;
  /** To begin a sentence. */
  name: string;
  /** What the agent claims to be done with. */
  unit: "story" | "task";
  defaults: Settings;
  /** The work needs no prompt. */
  hasOwnTask?: boolean;
  /** This kind takes work out of its checkout, so no other loop may work there. */
  needsCheckoutToItself?: boolean;
  /** Only a promise claims, whatever the gates are. */
  needsPromise?: boolean;
  /** Any ending but a pause changes the files, so it is worth the time even in a hook that is being ended. */
  restoresAtEnd?: boolean;
}

const COMMON: Settings = { stall_limit: DEFAULTS.stall, proof: DEFAULTS.proof };

const TASK: WorkKind = {
  key: "task",
  isOn: () => true,
  name: "A task",
  unit: "task",
  defaults: { ...COMMON, max_iterations: DEFAULTS.iterations },
};

const OTHERS: WorkKind[] = [
  {
    key: "plan",
    isOn: ({ prd }) => !!prd,
    name: "A plan",
    unit: "story",
    defaults: COMMON,
    hasOwnTask: true,
    needsCheckoutToItself: true,
    needsPromise: true,
  },
  {
    key: "score",
    isOn: (settings) => !!scoreCommand(settings),
    name: "A loop with a score",
    unit: "task",
    defaults: { ...COMMON, max_iterations: DEFAULTS.iterations, stall_limit: DEFAULTS.climbStall },
    needsCheckoutToItself: true,
    needsPromise: true,
    restoresAtEnd: true,
  },
];

export function workKindOf(settings: Settings): WorkKind {
  return OTHERS.find((kind) => kind.isOn(settings)) ?? TASK;
}

/** The commands that decide how the work has gone. */
export function judgingCommands(settings: Settings): string[] {
  return [settings.verify ?? [], scoreCommand(settings) ?? []].flat();
}
