// What is asked of a run after it was completed.

import type { Conflict, Event, EventOf } from "./events.ts";
import type { Lane } from "./lane.ts";
import type { Proof } from "./proof.ts";
import type { Run } from "./run.ts";

const FOLLOW_UPS_KEPT = 50;

export interface Words {
  text: string;
  /** For its commit, and for lists. */
  title: string;
  sources: ("person" | "comments" | "ci" | "conflict")[];
  /** The ids of the pull request's comments that are in the text. */
  taken?: string[];
}

export interface FollowUp extends Omit<Words, "taken"> {
  id: string;
  /** How the kind of work takes it. */
  role: "task" | "story" | "note";
  afterIteration: number;
  /** The last iteration whose work it begins from, which is earlier after a rollback. */
  buildsOn: number;
  /** How the run stood before it, and stands again if it is rolled back. */
  before: {
    proof?: Proof;
    notes: string[];
    lane: Pick<Lane, "base" | "baseline" | "asked" | "doubted" | "reply" | "checkpoint" | "proof">;
  };
  /** As a story, it has passed. */
  passes?: boolean;
  /** The work before it had been merged into the base. */
  isAfterLanding?: boolean;
  conflict?: Conflict & { isHandedOver?: boolean };
}

/** The latest, if it is the run's task or a story that is open. */
export function currentFollowUp({ followUps }: Pick<Run, "followUps">): FollowUp | undefined {
  const latest = followUps?.at(-1);
  return latest?.role === "note" || latest?.passes ? undefined : latest;
}

/** A person has asked for something. Otherwise the follow-up only gets finished work through CI or a merge. */
export function isAskedFor({ sources }: Pick<Words, "sources">): boolean {
  return sources.includes("person") || sources.includes("comments");
}

/** The follow-up that a lane works on. In a plan, another story may have been opened again. */
export function followUpIn({ run, lane }: { run: Run; lane: Lane }): FollowUp | undefined {
  const followUp = currentFollowUp(run);
  return followUp?.role === "task" || lane.story?.id === followUp?.id ? followUp : undefined;
}

/** A person may change what the run itself has added, so only what was there before the run is held on to. */
export function mayChangeEarlierWork(checkout: { run: Run; lane: Lane }): boolean {
  const followUp = followUpIn(checkout);
  return !!followUp && isAskedFor(followUp);
}

/** The gates' own baselines may have files and tests of work that is to go, or has been rolled back. */
export function mayLoseAddedFiles(checkout: { run: Run; lane: Lane }): boolean {
  return mayChangeEarlierWork(checkout) || !!checkout.run.hasDroppedFollowUps;
}

/** Whether words would be a follow-up. To a run that has work to go on with, they are a note. */
export function takesFollowUp({ status, rolledBack }: Run): boolean {
  return rolledBack ? !!rolledBack.isRoundEnd : status === "completed";
}

export function nextFollowUpId({ followUpsGiven = 0 }: Run): string {
  return `FOLLOW-UP-${followUpsGiven + 1}`;
}

/** The follow-ups that a rollback takes away whole, and whether it leaves finished work. */
export function droppedBy({ followUps = [] }: Run, iteration: number): { dropped: string[]; isRoundEnd: boolean } {
  const later = followUps.filter(({ afterIteration }) => afterIteration >= iteration);
  return { dropped: later.map(({ id }) => id), isRoundEnd: later[0]?.buildsOn === iteration };
}

/** How the run stood before the first of those. */
export function standingBefore(
  { followUps }: Run,
  { dropped = [] }: EventOf<"rolled-back">,
): FollowUp["before"] | undefined {
  return followUps?.find(({ id }) => dropped.includes(id))?.before;
}

export function followUpsAfter(run: Run, event: Event): FollowUp[] | undefined {
  const { followUps } = run;
  if (event.type === "resumed" && event.followUp) return withNew(run, event.followUp);
  if (event.type === "rolled-back") return afterRollback(followUps ?? [], event);
  const latest = followUps?.at(-1);
  if (!followUps || !latest) return undefined;
  const withLatest = (change: Partial<FollowUp>) => [...followUps.slice(0, -1), { ...latest, ...change }];
  switch (event.type) {
    case "merged":
      return withLatest({
        conflict: event.conflict ?? latest.conflict,
        isAfterLanding: event.hadLanded || latest.isAfterLanding,
      });
    case "iteration-started":
      return latest.conflict ? withLatest({ conflict: { ...latest.conflict, isHandedOver: true } }) : followUps;
    case "story-passed":
      return event.id === latest.id ? withLatest({ passes: true }) : followUps;
    default:
      return followUps;
  }
}

function afterRollback(
  followUps: FollowUp[],
  { dropped = [], reopened = [] }: EventOf<"rolled-back">,
): FollowUp[] | undefined {
  const staying = followUps.filter(({ id }) => !dropped.includes(id));
  return staying.length
    ? staying.map((each) => (reopened.includes(each.id) ? { ...each, passes: false } : each))
    : undefined;
}

function withNew(run: Run, { taken, ...words }: NonNullable<EventOf<"resumed">["followUp"]>): FollowUp[] {
  const { base, baseline = {}, asked, doubted, reply, checkpoint, proof } = run.lanes[""] ?? {};
  const followUp: FollowUp = {
    ...words,
    role: run.climb ? "note" : run.plan ? "story" : "task",
    afterIteration: run.iteration,
    buildsOn: run.rolledBack?.iteration ?? run.iteration,
    before: {
      proof: run.plan ? undefined : run.proof,
      notes: run.notes,
      lane: { base, baseline, asked, doubted, reply, checkpoint, proof },
    },
  };
  return [...(run.followUps ?? []), followUp].slice(-FOLLOW_UPS_KEPT);
}
