// What an agent with no memory is told of those before it.

import { fenced } from "../common/text.ts";
import { escalationOf } from "../state/escalation.ts";
import type { Lane } from "../state/lane.ts";
import { withoutPromises } from "../state/reply.ts";
import type { Run } from "../state/run.ts";

const ATTEMPTS_SHOWN = 5;
const TAKEN_OVER = "You have taken over from another agent, which was stuck. Doubt its approach.";

export function whatWasTried(run: Run, lane: Lane): string[] {
  // What was said of another story, or of work that has been undone, is of no use.
  if (!lane.tried) return [];
  const isTakenOver = escalationOf(run, lane).level > 0;
  const opening = isTakenOver ? [TAKEN_OVER] : [];
  // A climb's footer lists its attempts already.
  const past = run.climb ? [] : lane.tried.past;
  // The last one's words follow whole, and its failures after them.
  const earlier = past.filter(
    ({ iteration, failed }) => iteration !== lane.reply?.iteration && (failed || isTakenOver),
  );
  const lines = earlier
    .slice(-ATTEMPTS_SHOWN)
    .map(
      ({ iteration, words, failed }) => `${iteration}. ${words || "(no words)"}${failed ? ` → ${failed.summary}` : ""}`,
    );
  const words = withoutPromises(lane.reply?.words ?? "");
  return [
    ...opening,
    ...(lines.length
      ? [`Earlier iterations that did not finish the work, and how each failed:\n${fenced(lines.join("\n"))}`]
      : []),
    ...(words ? [`The previous agent's closing words:\n${fenced(words)}`] : []),
  ];
}
