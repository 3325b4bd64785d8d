import { DEFAULTS } from "../options/defaults.ts";
import type { Event, EventOf } from "./events.ts";
import { unfinished } from "./lane.ts";
import type { Run } from "./run.ts";

const MOST_GROWTH = 3;

export interface PlanProgress {
  title?: string;
  branch: string;
  base: string;
  total: number;
  passed: number;
  /** The first few stories that the plan says not to do, each with why. */
  leftOut?: string[];
  /** The first few steps that a person has still to take. */
  manualSteps?: string[];
  /** The start's warning that the plan may be misread. */
  unsure?: string;
  /** Each time since the start or the last resume that a passed story was opened again, and not by us. */
  reopened?: string[];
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
    const { title, branch, base, leftOut, manualSteps, unsure } = event;
    const counts = { title, branch, base, total, passed, leftOut, manualSteps };
    const open = total - passed;
    if (event.fresh || !plan) {
      const spent = run.iteration - unfinished(run);
      const granted = Math.max(1, open);
      const { max_attempts = DEFAULTS.attempts, min_iterations = 0 } = run.settings;
      const ceiling = Math.max(
        spent + Math.max(DEFAULTS.iterations, MOST_GROWTH * granted * max_attempts),
        min_iterations,
      );
      return { ...counts, unsure, spent, granted, ceiling, landed: plan?.landed ?? 0, setAside: [], streak: 0 };
    }
    const granted = plan.granted + Math.max(0, open - (plan.total - plan.passed));
    return { ...plan, ...counts, granted, reopened: [...(plan.reopened ?? []), ...(event.reopened ?? [])] };
  }
  if (plan && event.type === "iteration-ended" && event.excused) return { ...plan, spent: plan.spent + 1 };
  if (plan && event.type === "story-passed")
    return { ...plan, passed: Math.min(plan.total, plan.passed + 1), landed: plan.landed + 1, streak: 0 };
  if (plan && event.type === "story-skipped") {
    return { ...plan, setAside: [...plan.setAside, event], streak: plan.streak + 1 };
  }
  return plan;
}

/** Once may be a person who wants a story done again. Twice is a program, which would go on for ever. */
export function openedTwice(plan?: PlanProgress): string[] {
  const seen = new Set<string>();
  const twice = new Set<string>();
  for (const id of plan?.reopened ?? []) (seen.has(id) ? twice : seen).add(id);
  return [...twice];
}
