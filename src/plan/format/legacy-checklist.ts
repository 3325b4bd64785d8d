import { LIMITS } from "../../common/limits.ts";
import { proseLines } from "../../common/markdown.ts";
import { collapse } from "../../common/text.ts";
import { checkCount, idMaker, isClosingCheck, type Plan, type Story } from "./story.ts";

const ITEM = /^(\s*)(?:(?:[-*+•–]|\d{1,9}[.)])\s+)(?:\[([^\]]?)\](?![(:]))?(.*)/s;
/** What agents add to an item as they tick it, which does not make it another item. */
const TICK_NOTE = /~~|[✅✓✔]|[(—–-] ?(?:done|completed?|fixed|resolved)\b.*/gi;

/** Reads a Markdown checklist. Each box is a story, which waits for the boxes under it; other lines there are criteria. */
export function readChecklist(text: string, name: string): Plan {
  const stories: Story[] = [];
  const makeId = idMaker();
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
      const story: Story = {
        id: makeId(collapse(words.replace(TICK_NOTE, ""))),
        title: words,
        description: heading && heading !== project ? `Under the heading: ${heading}` : "",
        acceptanceCriteria: [],
        passes,
        notes: "",
        dependsOn: [],
        verify: [],
        confirmsOnly: isClosingCheck(words),
        flag: { start, end: start + box.length, prefix: "", on: passes ? box : "x", off: passes ? " " : box },
      };
      checkCount(stories.push(story), name);
      parent?.dependsOn.push(story.id);
      if (parent) parent.confirmsOnly = true;
      above.push({ story, depth: margin.length });
    }
  }
  return { text, checklist: true, project, branchName: "", description: "", stories };
}
