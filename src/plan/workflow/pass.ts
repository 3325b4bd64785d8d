import { recordResult } from "../../gates/round.ts";
import type { EventOf, GateResult } from "../../rules/events.ts";
import type { Loop } from "../../store/loop.ts";
import { planPath, progressPath } from "../../store/plan-files.ts";
import { writePlan } from "../format/file.ts";
import { withFlags } from "../format/story.ts";
import { acceptedPlan, acceptPlan, auditPlan, reportPutBack } from "./accepted.ts";
import { returnToBranch } from "./branch.ts";
import { commitStory } from "./commit.ts";
import { addEntry, mentions } from "./progress.ts";

/** Sets the flag of a story whose gates have passed, notes it in the progress file, and commits. */
export async function passStory(loop: Loop, story: EventOf<"story-started">, words: string): Promise<GateResult> {
  const strayed = await returnToBranch(loop);
  if (strayed) return recordResult(loop, strayed);
  // The file may have been edited while the gates ran.
  const { flagged, problem = "", loosened = problem } = auditPlan(loop);
  reportPutBack(
    loop,
    flagged.filter((id) => id !== story.id),
  );
  if (loosened) return recordResult(loop, { kind: "plan", name: "plan", ok: false, summary: loosened });

  const passed = withFlags(acceptedPlan(loop), new Map([[story.id, { passes: true }]]));
  const progress = progressPath(loop);
  const undoEntry = mentions(progress, story.progress, story.id) ? undefined : addEntry(progress, story, words);
  writePlan(planPath(loop), passed);
  const gate = await commitStory(loop, story, story.head);
  if (gate.ok) acceptPlan(loop, passed);
  else {
    undoEntry?.();
    auditPlan(loop);
  }
  return recordResult(loop, gate);
}
