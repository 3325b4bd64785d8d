import { resolve } from "node:path";
import { createColors } from "picocolors";
import { writeAtomic } from "../common/files.ts";
import { plain, plural } from "../common/text.ts";
import * as engine from "../engine/rollback.ts";
import { diffLines } from "../git/diff.ts";
import { reportMarkdown } from "../views/report/markdown.ts";
import { addDiffs, reportOf } from "../views/report/model.ts";
import { reportPage } from "../views/report/page.ts";
import { type Action, iterationFrom, requireRun } from "./command.ts";
import { print, screen, warn } from "./terminal.ts";

export const diff: Action = async (invocation) => {
  const [word] = invocation.words;
  const wanted = word === undefined ? undefined : iterationFrom(word, "ralph diff");
  const { repo, iteration, from, tree, skipped } = await engine.findCheckpoint(requireRun(invocation), wanted);
  if (skipped.length) warn(`Not in the checkpoint: ${skipped.join(", ")}`);
  if (!from || from === tree)
    return print(iteration ? `Iteration ${iteration} changed no file.` : "Checkpoint 0 is the start.");
  const { green, red, cyan } = createColors(screen.fancy);
  const colours: Record<string, (text: string) => string> = { "+": green, "-": red, "@": cyan };
  // A pipe gets carriage returns too, so that the patch applies.
  const ending = (line: string) => (line.endsWith("\r") && !process.stdout.isTTY ? "\r\n" : "\n");
  await diffLines(repo, [[from, tree]], (line) =>
    screen.write((colours[line.charAt(0)] ?? String)(plain(line.replaceAll("\r", ""))) + ending(line)),
  );
};

export const rollback: Action = async (invocation) => {
  const iteration = iterationFrom(invocation.words[0] ?? "", "ralph rollback");
  const { changed, skipped, saved } = await engine.rollback(requireRun(invocation), iteration);
  print(
    `Restored ${plural(changed, "file")} to ${iteration ? `how iteration ${iteration} left them` : "the start"}. Commits and staged changes are as they were.`,
    ...(skipped.length ? [`Left alone: ${skipped.join(", ")}`] : []),
    `To undo this, at the top of the repository: git restore --overlay --source=${saved} -- .`,
  );
};

export const report: Action = async (invocation) => {
  const { dir, flags } = invocation;
  const loop = requireRun(invocation);
  const content = reportOf(loop);
  if (flags.markdown && !flags.out) return screen.write(reportMarkdown(content));
  if (!flags.markdown) await addDiffs(loop, content);
  const path = flags.out ? resolve(dir, flags.out) : loop.path("report.html");
  writeAtomic(path, flags.markdown ? reportMarkdown(content) : reportPage(content));
  print(path);
};
