import { orUndefined } from "../common/errors.ts";
import { unfenced } from "../common/markdown.ts";
import { withoutUnknownDependencies } from "./dependencies.ts";
import { Fields, isRecord, textOf } from "./fields.ts";
import { jsonLinesSource } from "./source.ts";
import type { Format, PlanFile } from "./story.ts";
import { readStructured, storyListKey } from "./structured.ts";

/** Any other kind of link holds an issue up. */
const NOT_BLOCKING =
  /^(parent-child|relate.*|discovered-from|replies-to|duplicates|supersedes|tracks|caused-by|validates)$/;

/** One issue on each line, as beads exports them; or the same as one list. */
export const beads: Format = (file) => {
  const isLines = isJsonLines(file);
  if (!isLines && !file.text.includes('"depends_on_id"')) return undefined;
  const source = isLines ? jsonLinesSource(file.text) : file.data();
  if (!source || !Array.isArray(source.value)) return undefined;
  const records: unknown[] = source.value;
  const plan = readStructured(file, source, { kind: "beads issues", marks: { on: "closed", off: "open" } });
  // A merge can leave two lines for one issue, and the later is the newer.
  const byId = new Map(plan.stories.map((story, at) => [story.id, { story, links: linksOf(records[at]) }]));
  for (const { story, links } of byId.values()) {
    if (links) story.dependsOn = links.filter(({ type }) => !NOT_BLOCKING.test(type)).map(({ id }) => id);
    story.extras = { ...story.extras, dependencies: undefined };
  }
  const blockers = new Map([...byId].map(([id, { story }]) => [id, [...story.dependsOn]]));
  for (const { story, links = [] } of byId.values()) {
    for (const { id } of links.filter(({ type }) => type === "parent-child")) {
      const parent = byId.get(id)?.story;
      if (!parent) continue;
      // What blocks an epic blocks its children, and the epic waits for them.
      story.dependsOn.push(...(blockers.get(id) ?? []).filter((other) => !isChildOf(id, byId.get(other)?.links)));
      story.dependsOn = story.dependsOn.filter((other) => other !== id);
      story.reasonToLeaveOut ??=
        parent.reasonToLeaveOut && !parent.passes ? `part of ${id}, which is ${parent.reasonToLeaveOut}` : undefined;
      story.context.push(`Part of ${id}: ${parent.title}\n${parent.description}`.trim());
      parent.dependsOn.push(story.id);
      parent.parts.push(story.id);
      parent.confirmsOnly = true;
    }
  }
  return withoutUnknownDependencies({ ...plan, stories: [...byId.values()].map(({ story }) => story) });
};

/** A whole plan may have such a name too. */
function isJsonLines({ ending, text }: PlanFile): boolean {
  if (!/^\.(jsonl|ndjson)$/.test(ending)) return false;
  const first = orUndefined(() => JSON.parse(/\S.*/.exec(unfenced(text))?.[0] ?? "") as unknown);
  return first === undefined ? !/^\s*(\[|\{\s*[\r\n])/.test(text) : isRecord(first) && !storyListKey(new Fields(first));
}

interface Link {
  id: string;
  type: string;
}

/** An issue's links; undefined where the dependencies are plain ids. */
function linksOf(record: unknown): Link[] | undefined {
  const listed = new Fields(record).at("dependencies");
  if (!Array.isArray(listed) || !listed.some(isRecord)) return undefined;
  return listed
    .filter(isRecord)
    .map((link) => ({ id: textOf(link.depends_on_id ?? link.id), type: textOf(link.type).toLowerCase() }));
}

function isChildOf(parent: string, links: Link[] = []): boolean {
  return links.some(({ id, type }) => id === parent && type === "parent-child");
}
