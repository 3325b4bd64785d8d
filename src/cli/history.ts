import { statSync } from "node:fs";
import { resolve } from "node:path";
import { createColors } from "picocolors";
import { InputError } from "../common/errors.ts";
import { writeAtomic } from "../common/files.ts";
import { firstFew, plain, plural } from "../common/text.ts";
import * as engine from "../engine/rollback.ts";
import { diffLines } from "../git/diff.ts";
import type { Repo } from "../git/repo.ts";
import type { Run } from "../state/run.ts";
import { isRolledBack } from "../state/undone.ts";
import { restoreCommand } from "../views/branch.ts";
import { reportMarkdown } from "../views/report/markdown.ts";
import { reportPage } from "../views/report/page.ts";
import { reportOf } from "../views/report/report.ts";
import { findCheckpoint, wholeRun } from "../workspace/checkpoints/find.ts";
import { iterationsWithoutCheckpoint } from "../workspace/checkpoints/present.ts";
import { type Action, type Invocation, iterationFrom, requireRun } from "./command.ts";
import { print, screen, warn } from "./terminal.ts";

export const diff: Action = async (invocation) => {
  const { repo, from, tree, nothing } = await treesToCompare(invocation);
  if (!from || from === tree) return print(nothing);
  const { green, red, cyan } = createColors(screen.fancy);
  const colours: Record<string, (text: string) => string> = { "+": green, "-": red, "@": cyan };
  // A pipe gets carriage returns too, so that the patch applies.
  const ending = (line: string) => (line.endsWith("\r") && !process.stdout.isTTY ? "\r\n" : "\n");
  await diffLines(repo, [[from, tree]], (line) =>
    screen.write((colours[line.charAt(0)] ?? String)(plain(line.replaceAll("\r", ""))) + ending(line)),
  );
};

async function treesToCompare(
  invocation: Invocation,
): Promise<{ repo: Repo; from?: string; tree: string; nothing: string }> {
  const [word] = invocation.words;
  const loop = requireRun(invocation);
  if (invocation.flags.all) {
    if (word !== undefined) throw new InputError("--all shows every iteration. Give it, or a number.");
    const { caveat, ...trees } = await wholeRun(loop);
    if (caveat) warn(caveat);
    const isUndone = loop.run.rolledBack?.iteration === 0;
    return { ...trees, nothing: isUndone ? "All its work was rolled back." : "The run changed no file." };
  }
  const wanted = word === undefined ? undefined : iterationFrom(word, "ralph diff");
  const open = (await iterationsWithoutCheckpoint(loop)).findLast(
    (each) => each.iteration === (wanted ?? each.iteration),
  );
  if (open) {
    warn(`Iteration ${open.iteration} has not ended. This is its work so far.`);
    return { ...(await findCheckpoint(loop, 0)), ...open, nothing: "It has changed no file." };
  }
  const { iteration, skipped, lane, ...trees } = await findCheckpoint(loop, wanted);
  const begun = loop.events().filter((event) => event.type === "iteration-started");
  const story = begun.findLast((event) => event.iteration === iteration)?.story;
  if (isRolledBack(loop.run.rollbacks, { iteration, story, lane })) warn(`Iteration ${iteration} was rolled back.`);
  if (skipped.length) warn(`Not in the checkpoint: ${skipped.join(", ")}`);
  return { ...trees, nothing: iteration ? `Iteration ${iteration} changed no file.` : "Checkpoint 0 is the start." };
}

export const rollback: Action = async (invocation) => {
  const iteration = iterationFrom(invocation.words[0] ?? "", "ralph rollback");
  const loop = requireRun(invocation);
  print(...rollbackLines(await engine.rollback(loop, iteration, invocation.flags.dry_run), iteration, loop.run));
};

function rollbackLines(result: engine.Rollback, iteration: number, { id, worktree }: Run): string[] {
  const { restored, deleted, changedSince, leftAlone, outside, commits, reopened, saved, keptBranch } = result;
  const note = (path: string) =>
    changedSince.includes(path) ? ` (changed again since the run${saved ? "; saved" : ""})` : "";
  const listed = (title: string, items: string[]) =>
    items.length ? [`${title}: ${firstFew(items, 20).join(", ")}`] : [];
  const files = plural(restored.length + deleted.length, "file");
  const when = iteration ? `how iteration ${iteration} left them` : "the start";
  const untouched = commits.length ? "" : " Commits and staged changes are as they were.";
  const history = worktree ? ` That is on the branch ${worktree.branch}, and not in your checkout.` : untouched;
  const done = `${saved ? "Restored" : "Would restore"} ${files} to ${when}.${history}`;
  const { wayBack } = result;
  return [
    result.wasCutShort ? `Finished the rollback to ${when}, which had been cut short.` : done,
    ...restored.map((path) => `  restore ${path}${note(path)}`),
    ...deleted.map((path) => `  delete  ${path}${note(path)}`),
    ...commits.map((commit) => `  undo    ${commit}`),
    ...listed("Open again", reopened),
    ...listed("No longer asked for", result.dropped),
    ...listed("Left alone", leftAlone),
    ...listed("Left alone, since they are outside the loop's folder", outside),
    ...(keptBranch ? [`The commits are kept on the branch ${keptBranch}`] : []),
    ...(wayBack && wayBack > iteration ? [`To get the work back: ralph rollback ${wayBack} --run ${id}`] : []),
    ...(saved && wayBack === undefined ? [`To get the files back: ${restoreCommand(saved, worktree)}`] : []),
  ];
}

export const report: Action = async (invocation) => {
  const { dir, flags } = invocation;
  const loop = requireRun(invocation);
  const path = flags.out ? resolve(dir, flags.out) : loop.path("report.html");
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`${path} is a folder. Name a file, such as --out report.${flags.markdown ? "md" : "html"}`);
  }
  const content = await reportOf(loop);
  if (flags.markdown && !flags.out) return screen.write(reportMarkdown(content));
  writeAtomic(path, flags.markdown ? reportMarkdown(content) : reportPage(content));
  print(path);
};
