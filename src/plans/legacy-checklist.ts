import { LIMITS } from "../common/limits.ts";
import { proseLines } from "../common/markdown.ts";
import { idFrom, uniqueIds, withoutTickNote } from "./identity.ts";
import type { Format } from "./story.ts";
import { checkCount, newPlan, newStory, type Story } from "./story.ts";

const ITEM = /^(\s*)(?:(?:[-*+•–]|\d{1,9}[.)])\s+)(?:\[([^\]]?)\](?![(:]))?(.*)/s;

/** A Markdown plan as the first release read it, so that a run which that began finishes with the same stories. */
export const legacyChecklist: Format = (file) => {
  const { text, name, reading } = file;
  if (!reading.isLegacy) return undefined;
  const stories: Story[] = [];
  const unique = uniqueIds();
  let project = "";
  let heading = "";
  let above: { story: Story; depth: number }[] = [];
  for (const line of proseLines(text)) {
    const [, margin = /^\s*/.exec(line.text)?.[0] ?? "", box, rest = line.text] = ITEM.exec(line.text) ?? [];
    const words = rest.trim();
    if (!words) continue;
    above = above.filter(({ depth }) => depth < margin.length).slice(-LIMITS.nesting);
    const parent = above.at(-1)?.story;
    if (box === undefined && parent) parent.acceptanceCriteria.push(words);
    else if (box === undefined) {
      if (/^#{1,6}\s/.test(line.text)) heading = words.replace(/^#+\s*/, "");
      project ||= heading;
    } else {
      const start = line.offset + line.text.indexOf("[") + 1;
      const passes = /[x✓✔]/i.test(box);
      const story = newStory({
        id: unique(idFrom(withoutTickNote(words))),
        title: words,
        description: heading && heading !== project ? `Under the heading: ${heading}` : "",
        passes,
        offset: line.offset,
        marks: [{ start, end: start + box.length, prefix: "", on: passes ? box : "x", off: passes ? " " : box }],
      });
      checkCount(stories.push(story), name);
      parent?.dependsOn.push(story.id);
      if (parent) parent.confirmsOnly = true;
      above.push({ story, depth: margin.length });
    }
  }
  return newPlan(file, { kind: "a checklist", isMarkdown: true, project, stories });
};
