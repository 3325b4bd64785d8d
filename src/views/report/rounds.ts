import { isAskedFor, takesFollowUp } from "../../state/follow-up.ts";
import { summaryOf } from "../../state/lane.ts";
import type { Grade } from "../../state/proof.ts";
import { laneOf, type Run, subjectOf } from "../../state/run.ts";
import type { Entry } from "./timeline.ts";

/** The first task, or one follow-up. */
export interface RoundRow {
  /** Empty for the first task. */
  id: string;
  title: string;
  /** What a person has asked, where the title is not all of it. A log or a conflict is not repeated. */
  asked: string;
  standing: Grade | "done" | "not done";
  entries: Entry[];
  /** What the agent says that it did. */
  summary: string;
}

/** Empty for a run that has had no follow-up. Those before the work was last merged are no part of this change. */
export function roundRows(run: Run, timeline: Entry[]): RoundRow[] {
  const { followUps = [], proof } = run;
  if (!followUps.length) return [];
  const first = { id: "", title: subjectOf(run), text: "", sources: [], afterIteration: 0, isAfterLanding: false };
  const rounds = [first, ...followUps];
  const rows = rounds.map(({ id, title, text, sources, afterIteration }, at): RoundRow => {
    const next = followUps[at];
    const lane = next ? next.before.lane : laneOf(run, "");
    const last = next?.buildsOn ?? (run.hasDroppedFollowUps ? lane.reply?.iteration : undefined) ?? run.iteration;
    const grade = (proof?.stories ?? (id ? [] : [{ id, grade: proof?.grade }])).find((part) => part.id === id)?.grade;
    return {
      id,
      title,
      asked: isAskedFor({ sources }) && text !== title ? text : "",
      standing: next || takesFollowUp(run) ? (grade ?? "done") : "not done",
      entries: timeline.filter(({ iteration = 0 }) => iteration > afterIteration && iteration <= last),
      // A plan's stories have their own.
      summary: run.plan ? "" : summaryOf(lane),
    };
  });
  return rows.slice(
    Math.max(
      0,
      rounds.findLastIndex(({ isAfterLanding }) => isAfterLanding),
    ),
  );
}
