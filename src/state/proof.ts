import { codeSpan, oneLine } from "../common/text.ts";
import { isProofOn } from "../options/gates.ts";
import { isBlockedByCi } from "./ci.ts";
import type { Event } from "./events.ts";
import { currentFollowUp, isAskedFor } from "./follow-up.ts";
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
  /** What could not be checked, and how to fix that. */
  obstacles: string[];
  /** Why the grade is no higher, where a run has shown that. */
  shortfalls?: string[];
  /** What a person should know under any grade. */
  notes?: string[];
  /** The claim changed no file. */
  unchanged?: boolean;
  /** Of a follow-up: the keys of earlier doubts that it has put right. */
  settled?: string[];
  /** Each story or round that counts in the grade, or that was let pass with no change. A task's first round has no id. */
  stories?: { id: string; grade?: Grade }[];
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
  return oneLine(!file || text.includes(codeSpan(file)) ? text : `${file}: ${text}`, 1200);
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

/** What a run has proved after an event. It has the lowest grade of its stories and follow-ups. */
export function proofAfter(run: Run, event: Event): Proof | undefined {
  // A score speaks for itself.
  if (!isProofOn(run.settings) || run.climb) return undefined;
  const own = run.lanes[event.lane ?? ""]?.proof;
  if (event.type === "story-passed") return withPart(run.proof, own, event.id, !!event.ungraded);
  if (event.type !== "ended" || event.status !== "completed") return run.proof;
  const checked = run.gates.some(({ kind }) => kind === "verify" || kind === "holdout");
  const ungraded: Proof = checked ? { ...UNCHECKED, grade: "checked" } : UNCHECKED;
  if (run.plan) return run.proof ?? ungraded;
  const followUp = currentFollowUp(run);
  const before = followUp?.before.proof;
  if (!followUp || !before) return own ?? ungraded;
  const rounds = { ...before, stories: before.stories ?? [{ id: "", grade: before.grade }] };
  return withPart(rounds, own ?? ungraded, followUp.id, !isAskedFor(followUp));
}

function withPart(
  whole: Proof | undefined,
  own: Proof | undefined,
  id: string,
  isUngraded: boolean,
): Proof | undefined {
  const earlier = whole && withoutSettled(whole, own?.settled ?? []);
  if (!isUngraded || own?.doubts.length) return withStory(earlier, own ?? UNCHECKED, id);
  return own ? withUngraded(earlier, own, id) : earlier;
}

/** A part that has lost its last doubt is graded by its evidence. */
function withoutSettled(whole: Proof, settled: string[]): Proof {
  if (!settled.length) return whole;
  const doubts = whole.doubts.filter((doubt) => !settled.includes(doubtKey(doubt)));
  const isLabelled = (line: string) => whole.stories?.some(({ id }) => id && line.startsWith(`${oneLine(id)}: `));
  const hasEvidence = (id: string) =>
    whole.evidence.some((line) => (id ? line.startsWith(`${oneLine(id)}: `) : !isLabelled(line)));
  const stories = (whole.stories ?? []).map(({ id, grade }): { id: string; grade?: Grade } => {
    const isCleared = grade === "doubted" && !doubts.some(({ story = "" }) => story === id);
    return { id, grade: isCleared ? (hasEvidence(id) ? "proved" : "checked") : grade };
  });
  return { ...whole, doubts, stories, grade: lowestOf(stories) };
}

function withStory(plan: Proof | undefined, own: Proof, story: string): Proof {
  const labelled = (lines: string[] = []) => lines.map((line) => `${oneLine(story)}: ${line}`);
  const doubts = own.doubts.map((doubt) => ({ ...doubt, story }));
  const stories = [...(plan?.stories ?? []), { id: story, grade: own.grade }];
  return {
    ...withNotes(plan ?? own, own),
    grade: lowestOf(stories),
    stories,
    evidence: [...(plan?.evidence ?? []), ...labelled(own.evidence)].slice(0, EVIDENCE_KEPT),
    shortfalls: [...(plan?.shortfalls ?? []), ...labelled(own.shortfalls)].slice(0, EVIDENCE_KEPT),
    doubts: [...(plan?.doubts ?? []), ...doubts].slice(0, DOUBTS_KEPT),
  };
}

/** A story that only confirms others has no grade, and is named if it changed nothing. */
function withUngraded(plan: Proof | undefined, own: Proof, story: string): Proof {
  const stories = [...(plan?.stories ?? []), ...(own.unchanged ? [{ id: story }] : [])];
  return { ...withNotes(plan ?? { ...UNCHECKED, grade: "checked" }, own), stories };
}

function withNotes(plan: Proof, own: Proof): Proof {
  return {
    ...plan,
    obstacles: [...new Set([...plan.obstacles, ...own.obstacles])].slice(0, 5),
    notes: [...new Set([...(plan.notes ?? []), ...(own.notes ?? [])])].slice(0, EVIDENCE_KEPT),
  };
}

function lowestOf(stories: NonNullable<Proof["stories"]>): Grade {
  return GRADES.find((grade) => stories.some((story) => story.grade === grade)) ?? "checked";
}

/** Such as "5 proved, 1 doubted". */
export function countGrades({ stories = [] }: Proof): string {
  const counts = GRADES.toReversed().map((grade) => ({
    grade,
    count: stories.filter((each) => each.grade === grade).length,
  }));
  return counts.flatMap(({ grade, count }) => (count ? `${count} ${grade}` : [])).join(", ");
}

/** Only a completed run has one, for as long as its work stands. */
export function gradeOf(run: Run): Grade | undefined {
  return run.status === "completed" && !run.rolledBack && !isBlockedByCi(run) ? run.proof?.grade : undefined;
}

/** A plan's proof once some of its stories are undone. `remaining` of them have still passed. */
export function withoutStories(plan: Proof | undefined, ids: string[], remaining: number): Proof | undefined {
  if (!plan || !remaining) return undefined;
  const stands = (line: string) => !ids.some((id) => line.startsWith(`${oneLine(id)}: `));
  const stories = plan.stories?.filter(({ id }) => !ids.includes(id)) ?? [];
  return {
    ...plan,
    stories,
    grade: lowestOf(stories),
    doubts: plan.doubts.filter(({ story = "" }) => !ids.includes(story)),
    evidence: plan.evidence.filter(stands),
    shortfalls: plan.shortfalls?.filter(stands),
  };
}
