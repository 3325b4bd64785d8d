import type { Event, EventOf, GateResult } from "./events.ts";
import type { Lane } from "./lane.ts";
import type { Run } from "./run.ts";

export type BaselineResults = Record<string, GateResult>;

export function isBaselineCheck(event: Event): event is EventOf<"gate"> {
  return event.type === "gate" && !!event.baseline && event.kind === "verify";
}

export function withResult(results: BaselineResults, result: GateResult): BaselineResults {
  const { kind, name, ok, summary, detail, verbatim, log } = result;
  return { ...results, [name]: { kind, name, ok, summary, detail, verbatim, log } };
}

/** Whether a check passed; undefined for a check that was added later. */
export function passedAtBaseline({ baseline }: Lane, check: string): boolean | undefined {
  return baseline[check]?.ok;
}

export function baselineAfter({ baseline, settings, lanes }: Run, event: Event): BaselineResults {
  const { verify = [] } = settings;
  if (isBaselineCheck(event) && verify.includes(event.name)) return withResult(baseline, event);
  // A story that was passed by hand has shown nothing.
  if (event.type !== "story-passed" || !lanes[event.lane ?? ""]?.last?.claimed) return baseline;
  return Object.fromEntries(verify.map((name) => [name, { kind: "verify", name, ok: true, summary: "passed" }]));
}
