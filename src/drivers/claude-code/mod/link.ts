// What the mod and the hook say to each other. The mod has no Node, so nothing here may use it.

export const MOD_EVENT = "RalphMod";
/** How each prompt that the mod submits begins. */
export const HEADING_START = "Ralph iteration ";

/** In the variable RALPH_MOD, which every child of the host inherits. */
export interface ModReport {
  session: string;
  /** What the session has cost so far, by the host's estimate. */
  usd?: number;
  /** The file in which the mod looks for a `LiveLine`. */
  line: string;
}

/** The file is there while a loop runs. */
export interface LiveLine {
  where: string;
  /** What the hook is busy with, and since when. */
  step?: { text: string; since: number };
  result?: string;
  /** The loop's cost is the session's, plus this. */
  costOffset?: number;
  /** The loop goes on though no turn does. */
  isWaiting: boolean;
  /** The next prompt is ready. First the conversation is rewound to before the row that begins with `rewindTo`. */
  due?: { rewindTo?: string };
}

export type ModRequest = { action: "take" } | { action: "command"; command_args: string };

export interface ModAnswer {
  /** For the user. */
  text?: string;
  prompt?: string;
  /** The turn in progress must end now. */
  abort?: boolean;
}

/** A narrow terminal cuts it short, so what is long comes last. */
export function showLine(line: LiveLine, now: number, usd?: number, percent?: number): string {
  const { where, step, result, costOffset } = line;
  const seconds = step ? Math.max(0, Math.floor((now - step.since) / 1000)) : 0;
  const parts = [
    `Ralph ${where}`,
    usd !== undefined && costOffset !== undefined && `$${Math.max(0, usd + costOffset).toFixed(2)}`,
    percent !== undefined && `context ${Math.round(percent)}%`,
    step && `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} ${step.text}`,
    result,
  ];
  return parts.filter(Boolean).join(" · ");
}
