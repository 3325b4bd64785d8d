import { orUndefined } from "../common/errors.ts";
import { Fields, meansDone, showFields } from "./fields.ts";
import { frontmatterWith } from "./frontmatter.ts";
import { leftOutByStatus } from "./left-out.ts";
import { interpret } from "./markdown/headings.ts";
import { linesUnder, outlineOf, sectionsIn, textOfLines } from "./markdown/outline.ts";
import { stepsIn } from "./markdown/steps.ts";
import { isFirstEdition } from "./reading.ts";
import { type Format, newPlan, newStory } from "./story.ts";
import { markOf } from "./structured.ts";

const ID = /^\p{L}[\p{L}\d]*-\d+(\.\d+)*$/u;
const STATUSES = { key: "status", on: "Done", off: "To Do" };

/** Backlog.md keeps each task in a file of its own: one story, whose boxes are its criteria. */
export const backlog: Format = (file) => {
  const { text, name, words } = file;
  if (isFirstEdition(file.reading)) return undefined;
  const source = orUndefined(() => frontmatterWith(/^id:/m, text)?.source);
  const fields = new Fields(source?.value);
  const [id, title, status] = [fields.text("id"), fields.text("title"), fields.text("status")];
  const mark = source && ID.test(id) && title && status ? markOf(source, file, [], fields, STATUSES) : undefined;
  if (!mark) return undefined;
  const root = interpret(outlineOf(text, name, false), words);
  // A specification may have such a head too, and then has tasks or phases of its own.
  const isTask = /^task-/i.test(id) || /<!-- (AC|SECTION):/.test(text);
  const hasWork = sectionsIn(root).some((each) => each.level > 1 && (each.task || each.phase || each.namesWork));
  if (hasWork && !isTask) return undefined;

  const { criteria, marks } = stepsIn(root, words);
  const story = newStory({
    id,
    title,
    text: `${showFields(fields.extras())}\n\n${textOfLines(linesUnder(root))}`.trim(),
    acceptanceCriteria: criteria.map((criterion) => criterion.replace(/^#\d+ /, "")),
    passes: meansDone(status, words),
    reasonToLeaveOut: leftOutByStatus(status, words),
    offset: 0,
    marks: [mark, ...marks],
  });
  return newPlan(file, {
    kind: "one task, as Backlog.md writes it",
    isMarkdown: true,
    project: title,
    stories: [story],
  });
};
