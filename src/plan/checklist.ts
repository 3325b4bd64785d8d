import { proseLines } from "../common/markdown.ts";
import { collapse } from "../common/text.ts";
import { checkCount, idMaker, type Plan, type Story } from "./story.ts";

const ITEM = /^(\s*)(?:(?:[-*+•–]|\d{1,9}[.)])\s+)(?:\[([^\]]?)\](?![(:]))?(.*)/s;
/** What agents add to an item as they tick it, which does not make it another item. */
const TICK_NOTE = /~~|[✅✓✔]|[(—–-] ?(?:done|completed?|fixed|resolved)\b.*/gi;

/** Reads a Markdown checklist. Each box is a story; what is indented under an open one is its criteria. */
export function readChecklist(text: string, name: string): Plan {
  const stories: Story[] = [];
  const makeId = idMaker();
  let project = "";
  let heading = "";
  let parent: { story: Story; depth: number } | undefined;
  for (const line of proseLines(text)) {
    const [, margin = /^\s*/.exec(line.text)?.[0] ?? "", box, rest = line.text] = ITEM.exec(line.text) ?? [];
    const words = rest.trim();
    if (!words) continue;
    if (parent && margin.length > parent.depth && (box === undefined || !parent.story.passes)) {
      parent.story.acceptanceCriteria.push(words);
    } else if (box === undefined) {
      parent = undefined;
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
        flag: { start, end: start + box.length, prefix: "", on: passes ? box : "x", off: passes ? " " : box },
      };
      checkCount(stories.push(story), name);
      parent = { story, depth: margin.length };
    }
  }
  return { text, checklist: true, project, branchName: "", description: "", stories };
}
