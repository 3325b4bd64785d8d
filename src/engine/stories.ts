import { plural } from "../common/text.ts";
import type { Round } from "../gates/gate.ts";
import { moveBaseline } from "../gates/load.ts";
import { recordResult } from "../gates/round.ts";
import { headOf } from "../git/history.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { type Audit, auditPlan, reportPutBack } from "../plan/workflow/accepted.ts";
import { setAside } from "../plan/workflow/aside.ts";
import { repoOf } from "../plan/workflow/branch.ts";
import { type Landing, landStory } from "../plan/workflow/land.ts";
import { assignmentOf, beginStory, currentStory, nextStory, releaseFinished } from "../plan/workflow/next.ts";
import { passStory } from "../plan/workflow/pass.ts";
import { collectFiles, lendFiles } from "../plan/workflow/worktree.ts";
import type { Ending, GateResult } from "../rules/events.ts";
import type { Loop } from "../store/loop.ts";

export interface Briefing {
  text?: string;
  checks: string[];
}

export interface Inspection extends Briefing {
  /** The agent set the flag of its own story. */
  flagged: boolean;
  gates: GateResult[];
  feedback: string[];
  halt?: Ending;
}

/** Before an iteration: sees that the lane has a story, or finds the plan's ending, which comes before any limit. */
export async function handOver(loop: Loop, forbidden: () => Ending | undefined): Promise<Ending | undefined> {
  if (!loop.laneName) await releaseFinished(loop);
  const next = loop.lane.story ? undefined : await nextStory(loop);
  const ending = next && "status" in next ? next : forbidden();
  if (ending) return ending;
  if (next && "story" in next) await beginStory(loop, next.story, next.feedback);
  if (loop.laneName) await lendFiles(loop);
  return undefined;
}

export function briefing(loop: Loop): Briefing {
  return { text: assignmentOf(loop), checks: currentStory(loop)?.verify ?? [] };
}

/** After an iteration: what did the agent do to the plan? */
export async function inspect(loop: Loop): Promise<Inspection> {
  const id = loop.lane.story?.id ?? "";
  // A checklist may lose the item as it is done, and the reviewer must still see it.
  const before = briefing(loop);
  const audit: Audit = loop.laneName ? { flagged: await collectFiles(loop) } : auditPlan(loop);
  const feedback = reportPutBack(
    loop,
    audit.flagged.filter((other) => other !== id),
  );
  const gates = audit.problem
    ? [recordResult(loop, { kind: "plan", name: "plan", ok: false, summary: audit.problem })]
    : [];
  return {
    ...(currentStory(loop) ? briefing(loop) : before),
    flagged: audit.flagged.includes(id),
    gates,
    feedback,
    halt: pauseFor(audit),
  };
}

export function pauseFor({ loosened }: Audit): Ending | undefined {
  return loosened
    ? { status: "paused", reason: `the plan was loosened (${loosened}). Resuming accepts that` }
    : undefined;
}

/** The last gates of a story: the merge, from a worktree, and the commit. */
export async function land(loop: Loop, words: string, round: Round, checks: string[]): Promise<Landing> {
  const { story } = loop.lane;
  if (!story) return { gates: [] };
  if (loop.laneName) return landStory(loop, story, words, round, checks);
  const gate = await passStory(loop, story, words);
  if (gate.ok) await moveBaseline(loop, { round });
  return { gates: [gate] };
}

export function flagFeedback(loop: Loop, { flagged, feedback }: Inspection, passed: boolean): string[] {
  return [...feedback, ...reportPutBack(loop, flagged && !passed ? [loop.lane.story?.id ?? ""] : [])];
}

/** Records a story as passed, or sets it aside if it is blocked or out of attempts. */
export async function conclude(loop: Loop, passed: boolean, blocked?: string): Promise<void> {
  const { story, attempts } = loop.lane;
  if (!story) return;
  if (passed)
    return loop.record({
      type: "story-passed",
      id: story.id,
      title: story.title,
      commit: await headOf(repoOf(loop.main)),
    });
  const spent = attempts >= (loop.settings.max_attempts ?? DEFAULTS.attempts);
  if (blocked || spent) await setAside(loop, story, blocked ?? `not done after ${plural(attempts, "attempt")}`);
}
