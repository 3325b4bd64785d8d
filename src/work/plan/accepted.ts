import { existsSync } from "node:fs";
import { extname } from "node:path";
import * as z from "zod/mini";
import { InputError, orUndefined } from "../../common/errors.ts";
import { pathFrom, pathIn, readIfThere, readJson, writeAtomic } from "../../common/files.ts";
import { TEXTS } from "../../common/schemas.ts";
import { firstFew, oneLine } from "../../common/text.ts";
import type { Settings } from "../../options/table.ts";
import { leftOutOf, manualStepsOf, unsureOf } from "../../plans/advice.ts";
import { firstReading, readPlan, readVersionOf, writePlan } from "../../plans/file.ts";
import { earlierSpelling, withFlags, withPassed } from "../../plans/marks.ts";
import { storiesInScope } from "../../plans/order.ts";
import type { Reading } from "../../plans/reading.ts";
import { openManualSteps, type Plan, type Story } from "../../plans/story.ts";
import type { Ending, GateResult, NewEvent } from "../../state/events.ts";
import { openedTwice, type PlanProgress } from "../../state/plan.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Loop } from "../../store/loop.ts";
import { isAway, planPath, progressPath } from "../../store/plan-files.ts";
import { runsAround } from "../../store/runs.ts";

type PlanBranch = Pick<PlanProgress, "branch" | "base"> & { from?: string };

type PlanEvent = Extract<NewEvent, { type: "plan" }>;

export interface Audit {
  /** Stories whose flags were set, and have been put back. */
  flagged: string[];
  /** Why the file cannot be read. */
  problem?: string;
  /** What was dropped from a JSON or YAML plan, which a person must accept. */
  loosened?: string;
  /** Stories that passed, and that something else has opened again too often to go on. */
  overwritten?: string[];
}

export function acceptedPath(loop: Loop): string {
  return loop.path(`plan${extname(planPath(loop))}`);
}

/** The files that the run reads and writes. While the user is on another branch, theirs are not the plan's. */
export function livePlanFiles(loop: Loop): { plan: string; progress: string } {
  if (!isAway(loop)) return { plan: planPath(loop), progress: progressPath(loop) };
  return { plan: acceptedPath(loop), progress: loop.path("progress.txt") };
}

/** Our own copy of the plan. Its flags are the truth: only gates set them. */
export function acceptedPlan(loop: Loop): Plan {
  return readPlan(acceptedPath(loop), readingOf(loop));
}

export function acceptPlan(loop: Loop, plan: Plan): void {
  const { keptOpen: insisted, ...rest } = plan.reading;
  const reading = JSON.stringify({ ...rest, insisted });
  if (readIfThere(readingPath(loop)) !== reading) writeAtomic(readingPath(loop), reading);
  writePlan(acceptedPath(loop), plan);
}

/** The plan in some file, as this run reads it. */
export function planAt(loop: Loop, path: string): Plan {
  return existsSync(acceptedPath(loop)) ? readVersionOf(acceptedPlan(loop), path) : readPlan(path, readingOf(loop));
}

const READING = z.object({
  edition: z._default(z.number(), 1),
  tag: z.optional(z.string()),
  isLegacy: z.optional(z.boolean()),
  byNumber: z.optional(z.boolean()),
  kept: z.optional(z.record(z.string(), z.string())),
  insisted: z.optional(TEXTS),
});

export function readingOf(loop: Loop): Reading {
  const first = () => firstReading(pathIn(loop.home, loop.settings.prd ?? ""));
  const stored = readJson(readingPath(loop), READING);
  if (!stored) return existsSync(acceptedPath(loop)) ? { isLegacy: true } : first();
  const { insisted: keptOpen, ...rest } = stored;
  return { ...rest, keptOpen };
}

function readingPath(loop: Loop): string {
  return loop.path("reading.json");
}

export function planEvent(plan: Plan, { story, prd = "" }: Settings, where: PlanBranch, fresh: boolean): PlanEvent {
  const stories = storiesInScope(plan, story).map(({ id, title, passes }) => ({ id, title: oneLine(title), passes }));
  const leftOut = story ? [] : firstFew(leftOutOf(plan), 10);
  const manualSteps = firstFew(manualStepsOf({ ...plan, stories: storiesInScope(plan, story) }), 10);
  const unsure = unsureOf(plan, prd);
  const { branch, base, from } = where;
  const title = oneLine([plan.project, plan.description].filter(Boolean).join(": "));
  return { type: "plan", title, branch, base, from, stories, fresh, leftOut, manualSteps, unsure };
}

/** Compares the plan file with our copy: puts flags back, and takes in every change that loosens nothing. */
export function auditPlan(checkout: Checkout): Audit {
  const audit = compareWithAccepted(checkout);
  // From the journal, since the audit that saw it happen may be one that cannot pause.
  return { ...audit, overwritten: openedTwice(checkout.loop.run.plan) };
}

function compareWithAccepted(checkout: Checkout): Audit {
  const { plan: progress } = checkout.run;
  if (!progress || !checkout.settings.prd || !existsSync(acceptedPath(checkout.loop)) || isAway(checkout.loop))
    return { flagged: [] };
  const accepted = acceptedPlan(checkout.loop);
  let asClaimed: Plan | undefined;
  const claimed = () => {
    asClaimed = withPassed(accepted, checkout.lane.story?.id ?? "");
    return asClaimed;
  };
  let found: Plan;
  try {
    found = readVersionOf(accepted, planPath(checkout.loop), claimed);
  } catch (error) {
    if (error instanceof InputError) return { flagged: [], problem: error.message };
    throw error;
  }
  if (found.text === accepted.text) return { flagged: [] };

  const known = new Map(accepted.stories.map((story) => [story.id, story]));
  const flagged = found.stories.filter(({ id, passes }) => passes && !known.get(id)?.passes);
  const undo = [...flagged, ...withManualTicks(found, accepted, known)].map(
    (story) => [story.id, { passes: false, texts: earlierSpelling(accepted, known.get(story.id), story) }] as const,
  );
  // Mostly the claim is all that differs, and a large plan takes a while to copy.
  const plan = found === asClaimed ? accepted : keepingOpen(withFlags(found, new Map(undo)), flagged, known);
  writePlan(planPath(checkout.loop), plan);

  const audit = { flagged: flagged.map((story) => story.id) };
  const same = plan.text === accepted.text;
  const drops = same ? "" : firstFew(dropped(accepted, plan), 5).join("; ");
  if (drops && !plan.isMarkdown) return { ...audit, loosened: drops };
  if (drops) checkout.notice(`The checklist was rewritten: ${drops}`);
  acceptPlan(checkout.loop, plan);
  if (!same && outline(plan) !== outline(accepted)) {
    const reopened = reopenedIn(plan, known);
    checkout.loop.record({ ...planEvent(plan, checkout.settings, progress, false), reopened });
  }
  return audit;
}

function outline(plan: Plan): string {
  const states = plan.stories.map(({ id, passes, leftOut }) => `${id} ${passes} ${leftOut}`);
  return [...states, ...manualStepsOf(plan)].join();
}

/** Open stories in which a person's step was ticked. A person has nothing to check before the story has passed. */
function withManualTicks(found: Plan, accepted: Plan, known: Map<string, Story>): Story[] {
  return found.stories.filter((story) => {
    const old = story.passes ? undefined : known.get(story.id);
    if (!old || old.passes || !story.marks.some(({ manualStep }) => manualStep)) return false;
    return openManualSteps(story, found.text).length < openManualSteps(old, accepted.text).length;
  });
}

function reopenedIn({ stories }: Plan, known: Map<string, Story>): string[] {
  // When a ticked box is deleted, its id goes to the next with the same words.
  if (stories.length < known.size && stories.some(({ madeId }) => madeId.startsWith("S-"))) return [];
  return stories.filter(({ id, passes, leftOut }) => !passes && !leftOut && known.get(id)?.passes).map(({ id }) => id);
}

/** An agent may strike a story out as it ticks it. With the tick put back, that must not read as left out. */
function keepingOpen(plan: Plan, flagged: Story[], known: Map<string, Story>): Plan {
  const struck = flagged.filter(({ reasonToLeaveOut }) => reasonToLeaveOut);
  if (!struck.length) return plan;
  const ids = struck.filter(({ id }) => known.has(id) && !known.get(id)?.leftOut).map(({ id }) => id);
  const keptOpen = [...new Set([...(plan.reading.keptOpen ?? []), ...ids])];
  const stories = plan.stories.map((story) =>
    struck.some(({ id }) => id === story.id) && !ids.includes(story.id)
      ? { ...story, leftOut: story.reasonToLeaveOut }
      : story,
  );
  return { ...plan, stories, reading: { ...plan.reading, keptOpen } };
}

/** A plan that is deleted, or emptied before any story has passed, is an accident and not an ending. */
export function restoreLostPlan(checkout: Checkout): string[] {
  const path = planPath(checkout.loop);
  const accepted = acceptedPlan(checkout.loop);
  const nonePassed = !checkout.run.plan?.landed && !checkout.run.plan?.passed && accepted.stories.length > 0;
  const isEmptied = () => nonePassed && orUndefined(() => planAt(checkout.loop, path).stories.length) === 0;
  if (isAway(checkout.loop) || (existsSync(path) && !isEmptied())) return [];
  const text = `Restored ${pathFrom(checkout.loop.main.dir, path)}, which was ${existsSync(path) ? "emptied" : "deleted"}. The loop needs it.`;
  writePlan(path, accepted);
  checkout.notice(text);
  return [text];
}

/** Once a later run has taken the plan on, the flags are that run's, and stay. */
export function putFlagsBack(checkout: Checkout, stoppedAt: string): Audit | undefined {
  const isLater = ({ run }: Loop) => run.id !== checkout.run.id && run.plan && run.at > stoppedAt;
  const takenOn = runsAround(checkout.loop.home).some(
    (other) => isLater(other) && planPath(other) === planPath(checkout.loop),
  );
  if (takenOn) return undefined;
  const audit = auditPlan(checkout);
  reportPutBack(checkout, audit.flagged);
  return audit;
}

export function reportPutBack(checkout: Checkout, ids: string[]): string[] {
  if (!ids.length) return [];
  const text = `Put back the flag of ${oneLine(firstFew(ids, 10).join(", "))}: a story passes only when it is handed over and its gates pass.`;
  checkout.notice(text);
  return [text];
}

export function pauseFor({ loosened, overwritten = [] }: Audit): Ending | undefined {
  if (loosened) return { status: "paused", reason: `the plan was loosened (${loosened}). Resuming accepts that` };
  if (!overwritten.length) return undefined;
  const ids = oneLine(firstFew(overwritten, 5).join(", "));
  return {
    status: "paused",
    reason: `${ids} passed, and was then opened again twice, not by Ralph. Something writes over the plan's marks: a git hook, the agent, or the tool that keeps the file. Stop that (for beads: bd config set export.auto false), and mark what has passed`,
  };
}

export function planFault(summary: string): GateResult {
  return { kind: "plan", name: "plan", ok: false, summary };
}

function dropped(before: Plan, after: Plan): string[] {
  const now = new Map(after.stories.map((story) => [story.id, story]));
  const demands = (story: Story) => [...story.acceptanceCriteria, ...story.verify];
  return before.stories
    .filter((story) => !story.passes && !story.leftOut)
    .flatMap((story) => {
      const current = now.get(story.id);
      const how = current?.leftOut ? ` (${current.leftOut})` : "";
      if (!current || how) return `the open story ${oneLine(`${story.id} (${story.title})`, 100)} was dropped${how}`;
      const kept = new Set(demands(current));
      const hasNote = (each: string) => !!after.isMarkdown && !!current.text?.includes(each);
      return demands(story)
        .filter((each) => !kept.has(each) && !hasNote(each))
        .map((each) => `${oneLine(story.id)} lost "${oneLine(each, 100)}"`);
    });
}
