import { KB, MB } from "../../common/limits.ts";
import { patches } from "../../git/diff.ts";
import type { Event, GateResult, Status, StoryRef } from "../../rules/events.ts";
import { gradeOf } from "../../rules/proof.ts";
import { wasChecked } from "../../rules/results.ts";
import type { Run } from "../../rules/run.ts";
import { allEvents } from "../../store/journal.ts";
import type { Loop } from "../../store/loop.ts";
import { currentStatus } from "../../store/runs.ts";
import { describe } from "../events.ts";
import { evidenceLines } from "../proof.ts";
import { attention, figures, filesChanged, nextSteps } from "../summary.ts";

const UNCHECKED = "No gate checked this work. Read it before you rely on it.";

const VERDICTS: Record<Status, string> = {
  running: "Still running",
  completed: "Completed",
  "max-iterations": "Not done: max-iterations",
  blocked: "Blocked",
  stalled: "Stalled",
  budget: "Not done: out of budget",
  failed: "Failed",
  paused: "Paused",
  cancelled: "Cancelled",
};

export interface Step {
  /** 0 is the start, with the baseline. */
  iteration: number;
  story?: string;
  at: string;
  ms: number;
  tokens: number;
  cost: number;
  words: string;
  error?: string;
  claimed: boolean;
  setAside?: boolean;
  gates: GateResult[];
  notes: string[];
  trees?: readonly [string, string];
  diff?: { text: string; cut: boolean };
}

export interface StoryRow extends StoryRef {
  state: "passed" | "set aside" | "open";
  /** Its commit, or its branch. */
  where: string;
}

export interface Report {
  run: Run;
  status: Status;
  /** With the grade, if it has one. */
  verdict: string;
  reason: string;
  evidence: string[];
  figures: string[];
  needs: string[];
  next: string;
  stories: StoryRow[];
  steps: Step[];
}

/** All that a report says, from the journal. */
export function reportOf(loop: Loop): Report {
  const { run } = loop;
  const { status, reason } = currentStatus(loop);
  const events = allEvents(loop.journal.folder);
  const failing =
    status === "completed" ? [] : run.gates.filter((gate) => !gate.ok).map((gate) => `${gate.name}: ${gate.summary}`);
  const unchecked = status === "completed" && !wasChecked(run) ? [UNCHECKED] : [];
  return {
    run,
    status,
    verdict: [VERDICTS[status], gradeOf(run)].filter(Boolean).join(": "),
    reason,
    evidence: evidenceLines(run),
    figures: [...figures(loop), filesChanged(run)].filter(Boolean),
    needs: [...unchecked, ...failing, ...attention(loop)],
    next: status === "completed" ? "" : nextSteps(run, status, "runner"),
    stories: storiesIn(events),
    steps: stepsIn(events),
  };
}

/** Adds each iteration's diff. The more iterations, the shorter each, so that the page stays quick. */
export async function addDiffs(loop: Loop, { steps }: Report): Promise<void> {
  const pairs = steps.flatMap((step) => (step.trees ? [step.trees] : []));
  const repo = loop.homeRepo;
  if (!repo || !pairs.length) return;
  // Pruned checkpoints leave a report without diffs.
  const found = await patches(repo, pairs, Math.min(200 * KB, (4 * MB) / pairs.length)).catch(() => undefined);
  for (const step of steps) step.diff = found?.get(step.trees?.join(" ") ?? "");
}

function stepsIn(events: Event[]): Step[] {
  const steps = new Map<number, Step>();
  const current = new Map<string, number>();
  for (const event of events) {
    if (event.type === "iteration-started") current.set(event.lane ?? "", event.iteration);
    // In a parallel run the main tree has no iteration of its own, so its events join the latest.
    const iteration = current.get(event.lane ?? "") ?? Math.max(0, ...current.values());
    const step = steps.get(iteration) ?? {
      iteration,
      at: event.at,
      ms: 0,
      tokens: 0,
      cost: 0,
      words: "",
      claimed: false,
      gates: [],
      notes: [],
    };
    steps.set(iteration, step);
    step.setAside ||= event.type === "story-skipped";
    if (event.type === "iteration-started") Object.assign(step, { story: event.story, at: event.at });
    else if (event.type === "spent")
      Object.assign(step, { tokens: step.tokens + event.tokens, cost: step.cost + (event.cost ?? 0) });
    else if (event.type === "gate") step.gates.push(event);
    else if (event.type === "checkpoint")
      step.trees = event.from && event.from !== event.tree ? [event.from, event.tree] : undefined;
    else if (event.type === "replied") Object.assign(step, { words: event.words, error: event.error });
    else if (event.type === "iteration-ended") {
      Object.assign(step, { claimed: event.claimed, ms: Date.parse(event.at) - Date.parse(step.at) });
    } else if (event.type !== "story-started") step.notes.push(...describe(event));
  }
  return [...steps.values()];
}

function storiesIn(events: Event[]): StoryRow[] {
  let rows = new Map<string, StoryRow>();
  for (const event of events) {
    if (event.type === "plan") {
      const known = rows;
      const row = ({ id, title, passes }: StoryRef & { passes: boolean }): StoryRow => ({
        id,
        title,
        state: passes ? "passed" : "open",
        where: known.get(id)?.where ?? "",
      });
      rows = new Map(event.stories.map((story) => [story.id, row(story)]));
    } else if (event.type === "story-passed")
      rows.set(event.id, { id: event.id, title: event.title, state: "passed", where: event.commit.slice(0, 7) });
    else if (event.type === "story-skipped")
      rows.set(event.id, { id: event.id, title: event.title, state: "set aside", where: event.branch });
  }
  return [...rows.values()];
}
