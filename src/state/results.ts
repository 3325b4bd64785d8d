import { gatesIn } from "../options/gates.ts";
import type { Event, GateResult } from "./events.ts";
import type { Run } from "./run.ts";

const SLOW_CHECK_MS = 60_000;
const RESULTS_KEPT = 20;

/** A gate's latest result, and where and when it was found. */
export interface LatestResult extends Pick<GateResult, "kind" | "name" | "ok" | "summary" | "log"> {
  lane: string;
  iteration: number;
}

export function latestFrom(
  { kind, name, ok, summary, log }: GateResult,
  lane: string,
  iteration: number,
): LatestResult {
  return { kind, name, ok, summary, log, lane, iteration };
}

/** The results that still hold after an event. */
export function resultsAfter(run: Run, event: Event): LatestResult[] {
  const lane = event.lane ?? "";
  const elsewhere = (result: LatestResult) => result.lane !== lane;
  switch (event.type) {
    case "gate": {
      const latest = latestFrom(event, lane, run.lanes[lane]?.iteration ?? 0);
      return withResults(run.gates, [latest]);
    }
    // The files are the best ones again.
    case "restored":
      return event.head && run.climb ? run.climb.gates : run.gates;
    case "iteration-ended": {
      if (run.climb) return run.climb.gates;
      // What this round did not find again is no longer true. Only slow checks sit a round out.
      const current = (result: LatestResult) => result.iteration >= event.iteration || run.slow.includes(result.name);
      return run.gates.filter((result) => elsewhere(result) || current(result));
    }
    // The files that they were about are gone from the branch.
    case "story-skipped":
      return run.gates.filter(elsewhere);
    // What held in its worktree now holds on the branch.
    case "story-passed": {
      const landed = run.gates.filter((result) => !elsewhere(result) && result.ok);
      return withResults(
        run.gates.filter(elsewhere),
        landed.map((result) => ({ ...result, lane: "" })),
      );
    }
    case "ended":
      return event.status === "completed" ? run.gates.filter((result) => result.ok) : run.gates;
    default:
      return run.gates;
  }
}

function withResults(earlier: LatestResult[], later: LatestResult[]): LatestResult[] {
  const isReplaced = ({ lane, kind, name }: LatestResult) =>
    later.some((each) => each.lane === lane && each.kind === kind && (kind !== "verify" || each.name === name));
  return [...earlier.filter((result) => !isReplaced(result)), ...later].slice(-RESULTS_KEPT);
}

export function slowChecksAfter({ slow }: Run, { name, ms = 0 }: GateResult): string[] {
  const others = slow.filter((other) => other !== name);
  return ms >= SLOW_CHECK_MS ? [...others, name] : others;
}

/** Whether anything but the agent's word stands behind the run. A plan's stories may have checks of their own. */
export function wasChecked({ settings, gates }: Run): boolean {
  return gatesIn(settings).length > 0 || gates.some((result) => result.kind === "verify");
}
