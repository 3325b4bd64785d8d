import { canGoOn } from "../../rules/endings.ts";
import type { Event } from "../../state/events.ts";
import { isAskedFor } from "../../state/follow-up.ts";
import type { Grade } from "../../state/proof.ts";
import { withoutPromises } from "../../state/reply.ts";
import type { Run } from "../../state/run.ts";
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
  /** The last agent's closing words. */
  summary: string;
}

/** Empty for a run that has had no follow-up. */
export function roundRows(run: Run, events: Event[], timeline: Entry[]): RoundRow[] {
  const { followUps = [], proof } = run;
  if (!followUps.length) return [];
  const asked = new Map(
    events.flatMap((event) =>
      event.type === "resumed" && event.followUp ? [[event.followUp.id, event.followUp.text]] : [],
    ),
  );
  const rounds = [{ id: "", title: run.task, sources: [], afterIteration: 0 }, ...followUps];
  return rounds.map(({ id, title, sources, afterIteration }, at): RoundRow => {
    const last = rounds[at + 1]?.afterIteration ?? run.iteration;
    const entries = timeline.filter(({ iteration = 0 }) => iteration > afterIteration && iteration <= last);
    const isDone = at < followUps.length || !canGoOn(run);
    const text = isAskedFor({ sources }) ? (asked.get(id) ?? "") : "";
    const grade = (proof?.stories ?? (id ? [] : [{ id, grade: proof?.grade }])).find((part) => part.id === id)?.grade;
    return {
      id,
      title,
      asked: text === title ? "" : text,
      standing: isDone ? (grade ?? "done") : "not done",
      entries,
      // A plan's stories have their own.
      summary: run.plan ? "" : withoutPromises(entries.findLast(({ words }) => words)?.words ?? ""),
    };
  });
}
