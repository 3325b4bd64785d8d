// What is asked of a run after it was completed.

import { clip } from "../common/text.ts";
import type { Conflict, Event, EventOf } from "./events.ts";
import type { Lane } from "./lane.ts";
import type { Proof } from "./proof.ts";
import { withoutPromises } from "./reply.ts";
import type { Run } from "./run.ts";

const FOLLOW_UPS_KEPT = 50;
/** In characters, of a follow-up that is only context now. */
const EARLIER_TEXT = 600;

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
  /** How the run stood before it: its proof, the last agent's closing words, and the user's notes. */
  before: { proof?: Proof; summary: string; notes: string[] };
  /** As a story, it has passed; or another has followed it. */
  passes?: boolean;
  /** A rollback has taken away work that it builds on. */
  isEarlierUndone?: boolean;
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

/** Whether words would be a follow-up. To a run that has work to go on with, they are a note. */
export function takesFollowUp(run: Run): boolean {
  return run.status === "completed" && (!run.rolledBack || isLatestUndone(run));
}

export function nextFollowUpId(run: Run): string {
  return `FOLLOW-UP-${Number(run.followUps?.at(-1)?.id.split("-").at(-1) ?? 0) + 1}`;
}

function isLatestUndone({ followUps, rolledBack }: Run): boolean {
  return !!rolledBack && followUps?.at(-1)?.afterIteration === rolledBack.iteration;
}

export function followUpsAfter(run: Run, event: Event): FollowUp[] | undefined {
  const { followUps } = run;
  if (event.type === "resumed" && event.followUp) return withNew(run, event.followUp);
  const latest = followUps?.at(-1);
  if (!followUps || !latest) return undefined;
  const withLatest = (change: Partial<FollowUp>) => [...followUps.slice(0, -1), { ...latest, ...change }];
  switch (event.type) {
    case "merged":
      return event.conflict ? withLatest({ conflict: event.conflict }) : followUps;
    case "iteration-started":
      return latest.conflict ? withLatest({ conflict: { ...latest.conflict, isHandedOver: true } }) : followUps;
    case "story-passed":
      return event.id === latest.id ? withLatest({ passes: true }) : followUps;
    case "rolled-back": {
      const isUndone = event.iteration <= latest.afterIteration;
      return withLatest({
        passes: latest.passes && !event.reopened?.includes(latest.id),
        isEarlierUndone: latest.isEarlierUndone || event.iteration < latest.afterIteration,
        conflict: latest.conflict && { ...latest.conflict, isHandedOver: latest.conflict.isHandedOver && !isUndone },
      });
    }
    default:
      return followUps;
  }
}

/** A follow-up that has just been rolled back gives way to the new one. */
function withNew(run: Run, { taken, ...words }: NonNullable<EventOf<"resumed">["followUp"]>): FollowUp[] {
  const earlier = [...(run.followUps ?? [])];
  const undone = isLatestUndone(run) ? earlier.pop() : undefined;
  const summary = withoutPromises(run.lanes[""]?.reply?.words ?? "");
  const followUp: FollowUp = {
    ...words,
    role: run.climb ? "note" : run.plan ? "story" : "task",
    afterIteration: run.iteration,
    before: undone?.before ?? {
      proof: run.plan ? undefined : run.proof,
      summary,
      notes: [...(earlier.at(-1)?.before.notes ?? []), ...run.notes].slice(-10),
    },
  };
  const shortened = earlier.map((each) => ({
    ...each,
    text: clip(each.text, EARLIER_TEXT),
    before: { summary: "", notes: [] },
    conflict: undefined,
    passes: true,
  }));
  return [...shortened, followUp].slice(-FOLLOW_UPS_KEPT);
}
