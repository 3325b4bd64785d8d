// A follow-up as the agent gets it.

import { readIfThere } from "../common/files.ts";
import { clip, codeSpan, fenced, firstFew, oneLine } from "../common/text.ts";
import { recordResult } from "../gates/round.ts";
import { absolutePath, toText } from "../git/paths.ts";
import { takeFiles } from "../git/trees.ts";
import type { Conflict, GateResult } from "../state/events.ts";
import { type FollowUp, followUpIn, isAskedFor } from "../state/follow-up.ts";
import { summaryOf } from "../state/lane.ts";
import type { Run } from "../state/run.ts";
import type { Checkout } from "../store/checkout.ts";
import { keepTree } from "../workspace/checkpoints/take.ts";
import { repoOf } from "../workspace/repo.ts";
import { planFiles, takeBack } from "../workspace/takeback.ts";

/** In characters. */
const [FIRST_TASK, EARLIER_TEXT] = [8000, 600];
/** The merge names its sides by their refs, so no other text passes for its markers. */
const MARKER = /^(<{7}|>{7}) refs\//m;

/** Its words, then what went before as context. A plan has no `firstTask`, since its stories are in its file. */
export function describeFollowUp({ followUps = [], recheck }: Run, followUp: FollowUp, firstTask?: string): string {
  const { text, before, conflict } = followUp;
  // An old log or conflict is of no more use.
  const earlier = followUps
    .slice(0, -1)
    .slice(-10)
    .map((each) => fenced(isAskedFor(each) ? clip(each.text, EARLIER_TEXT) : each.title));
  const notes = followUps.flatMap((each) => each.before.notes).slice(-10);
  const summary = summaryOf(before.lane);
  const standing = recheck
    ? "It follows the work below. All of that must hold too."
    : "It follows the work below, which is done and in the files.";
  return [
    text,
    conflict && conflictText(conflict),
    `That is what is asked now. ${standing} Where they disagree, what is asked now wins.`,
    firstTask && `The first task:\n${fenced(clip(firstTask, FIRST_TASK))}`,
    earlier.length > 0 && `Asked since, oldest first:\n${earlier.join("\n")}`,
    notes.length > 0 && `The user's earlier notes:\n${fenced(clip(notes.join("\n"), FIRST_TASK))}`,
    summary && `What the last agent said of its work:\n${fenced(summary)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function conflictText({ from, ours, files, unmarked }: Conflict): string {
  const listed = firstFew(
    files.map((path) => `- ${codeSpan(oneLine(toText(path), 300))}`),
    50,
  );
  return [
    `${codeSpan(from)} has been merged into this branch, and these files conflict:`,
    ...listed,
    ...(unmarked.length
      ? ["These can have no markers. Decide what becomes of each, and say so:", ...unmarked.map((line) => `- ${line}`)]
      : []),
    `Resolve each so that the work of both sides holds, and leave no marker. \`git diff HEAD ${ours.slice(0, 12)} -- FILE\` shows the run's side. The merge is committed, so only edit files. What it has brought is others' work, and stays.`,
  ].join("\n");
}

/** Puts the markers in the files, once the baseline has been taken without them. */
export async function handConflictOver(checkout: Checkout): Promise<void> {
  const conflict = followUpIn(checkout)?.conflict;
  if (!conflict || conflict.isHandedOver) return;
  const repo = repoOf(checkout);
  const conflicted = new Set(conflict.files);
  const { tree } = await keepTree(checkout, repo);
  const marked = await takeFiles(repo, tree, conflict.tree, (path) => conflicted.has(path));
  await takeBack(checkout, { files: await planFiles(checkout, repo, marked) });
}

/** No check need read a file, so markers that are left are looked for. */
export function unresolvedConflict(checkout: Checkout): GateResult[] {
  const conflict = followUpIn(checkout)?.conflict;
  if (!conflict) return [];
  const marked = conflict.files.filter((path) => MARKER.test(readIfThere(absolutePath(repoOf(checkout), path)) ?? ""));
  if (!marked.length) return [];
  const summary = `conflict markers are left in ${firstFew(marked.map(toText), 10).join(", ")}`;
  return [recordResult(checkout, { kind: "merge", name: "merge", ok: false, summary })];
}
