import { oneLine } from "../common/text.ts";
import { isProofOn } from "../options/gates.ts";
import type { Event } from "./events.ts";
import { withoutPromises } from "./reply.ts";
import type { Run } from "./run.ts";

const DOUBTS_KEPT = 200;
const EVIDENCE_KEPT = 50;

/** From the lowest. */
const GRADES = ["doubted", "unchecked", "checked", "proved"] as const;
export type Grade = (typeof GRADES)[number];

/** Something in a claim that may be a shortcut, or may be what the task asked for. It is one kind in one file. */
export interface Doubt {
  kind: string;
  /** Empty if it is about the claim as a whole. */
  file: string;
  /** What shows it. */
  text: string;
  /** Absent if the agent was not asked, or has not claimed since. */
  answer?: string;
  story?: string;
}

export interface Proof {
  grade: Grade;
  evidence: string[];
  doubts: Doubt[];
  /** What could not be checked, and how to mend that. */
  obstacles: string[];
}

const UNCHECKED: Proof = { grade: "unchecked", evidence: [], doubts: [], obstacles: [] };

export const NO_CHANGE: Doubt = { kind: "no-change", file: "", text: "no file has changed" };
export const NEVER_CLAIMED: Doubt = {
  kind: "unclaimed",
  file: "",
  text: "the gates pass, but the agent never said that the task was done",
};

export function doubtKey({ kind, file }: Doubt): string {
  return `${kind} ${file}`;
}

export function showDoubt({ file, text }: Doubt): string {
  return oneLine(file ? `${file}: ${text}` : text, 1200);
}

export function showAnswer({ answer }: Doubt): string {
  if (answer === undefined) return "The agent was not asked.";
  return answer ? `The agent says: "${answer}"` : "The agent gave no reason.";
}

/** The closing words of a claim answer each doubt that was put to the agent and has no answer yet. */
export function withAnswers(asked: Doubt[], words: string): Doubt[] {
  const lines = withoutPromises(words).split("\n");
  return asked.map((doubt) => {
    if (doubt.answer) return doubt;
    const own = asked.length > 1 && doubt.file ? lines.filter((line) => line.includes(doubt.file)) : [];
    return { ...doubt, answer: oneLine((own.length ? own : lines).join(" "), 600) };
  });
}

/** What a run has proved after an event. A plan has its stories' lowest grade. */
export function proofAfter(run: Run, event: Event): Proof | undefined {
  // A score speaks for itself.
  if (!isProofOn(run.settings) || run.climb) return undefined;
  const own = run.lanes[event.lane ?? ""]?.proof;
  if (event.type === "story-passed") {
    if (event.ungraded && !own?.doubts.length) return run.proof;
    return withStory(run.proof, own ?? UNCHECKED, event.id);
  }
  if (event.type !== "ended" || event.status !== "completed") return run.proof;
  const checked = run.gates.some(({ kind }) => kind === "verify" || kind === "holdout");
  const ungraded: Proof = checked ? { ...UNCHECKED, grade: "checked" } : UNCHECKED;
  return (run.plan ? run.proof : own) ?? ungraded;
}

function withStory(plan: Proof | undefined, own: Proof, story: string): Proof {
  const evidence = own.evidence.map((line) => `${oneLine(story)}: ${line}`);
  const doubts = own.doubts.map((doubt) => ({ ...doubt, story }));
  return {
    grade: GRADES.find((grade) => grade === own.grade || grade === plan?.grade) ?? own.grade,
    evidence: [...(plan?.evidence ?? []), ...evidence].slice(0, EVIDENCE_KEPT),
    doubts: [...(plan?.doubts ?? []), ...doubts].slice(0, DOUBTS_KEPT),
    obstacles: [...new Set([...(plan?.obstacles ?? []), ...own.obstacles])].slice(0, 5),
  };
}

/** Only a completed run has one, for as long as its work stands. */
export function gradeOf({ status, proof, rolledBack }: Run): Grade | undefined {
  return status === "completed" && !rolledBack ? proof?.grade : undefined;
}

/** A plan's proof once some of its stories are undone. `remaining` of them have still passed. */
export function withoutStories(plan: Proof | undefined, ids: string[], remaining: number): Proof | undefined {
  if (!plan || !remaining) return undefined;
  const doubts = plan.doubts.filter(({ story = "" }) => !ids.includes(story));
  const evidence = plan.evidence.filter((line) => !ids.some((id) => line.startsWith(`${oneLine(id)}: `)));
  return { ...plan, doubts, evidence, grade: plan.grade === "doubted" && !doubts.length ? "checked" : plan.grade };
}
