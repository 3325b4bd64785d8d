import { DEFAULTS } from "../options/defaults.ts";
import type { Event, EventOf } from "./events.ts";
import { unfinished } from "./lane.ts";
import type { Run } from "./run.ts";

const MOST_GROWTH = 3;

export interface PlanProgress {
  branch: string;
  base: string;
  total: number;
  passed: number;
  /** The first few stories that the plan says not to do, each with why. */
  leftOut?: string[];
  /** The default cap is `spent` iterations, and the attempts of `granted` stories. */
  spent: number;
  granted: number;
  /** The cap never rises past this. */
  ceiling: number;
  /** Stories that have passed in this run. */
  landed: number;
  setAside: EventOf<"story-skipped">[];
  /** Stories set aside in a row. */
  streak: number;
}

export function planAfter(run: Run, event: Event): PlanProgress | undefined {
  const { plan } = run;
  if (event.type === "plan") {
    const stories = [...event.stories, ...(run.followUps ?? [])];
    const total = stories.length;
    const passed = stories.filter((story) => story.passes).length;
    const counts = { branch: event.branch, base: event.base, total, passed, leftOut: event.leftOut };
    const open = total - passed;
    if (event.fresh || !plan) {
      const spent = run.iteration - unfinished(run);
      const granted = Math.max(1, open);
      const { max_attempts = DEFAULTS.attempts, min_iterations = 0 } = run.settings;
      const ceiling = Math.max(
        spent + Math.max(DEFAULTS.iterations, MOST_GROWTH * granted * max_attempts),
        min_iterations,
      );
      return { ...counts, spent, granted, ceiling, landed: plan?.landed ?? 0, setAside: [], streak: 0 };
    }
    return { ...plan, ...counts, granted: plan.granted + Math.max(0, open - (plan.total - plan.passed)) };
  }
  if (plan && event.type === "iteration-ended" && event.excused) return { ...plan, spent: plan.spent + 1 };
  if (plan && event.type === "story-passed")
    return { ...plan, passed: Math.min(plan.total, plan.passed + 1), landed: plan.landed + 1, streak: 0 };
  if (plan && event.type === "story-skipped") {
    return { ...plan, setAside: [...plan.setAside, event], streak: plan.streak + 1 };
  }
  return plan;
}
