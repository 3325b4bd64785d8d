import { orUndefined } from "../common/errors.ts";
import { unfenced } from "../common/markdown.ts";
import { firstFew } from "../common/text.ts";
import { findCycle, withoutUnknownDependencies } from "./dependencies.ts";
import { Fields, isRecord, textOf } from "./fields.ts";
import { isFirstEdition } from "./reading.ts";
import { jsonLinesSource, jsonSource } from "./source.ts";
import type { Format, PlanFile, Story } from "./story.ts";
import { readStructured, storyListKey } from "./structured.ts";

/** Any other kind of link holds an issue up. */
const NOT_BLOCKING =
  /^(parent-child|relate.*|discovered-from|replies-to|duplicates|supersedes|tracks|caused-by|validates)$/;

/** What `bd ready` never lists. */
const NO_WORK = /^(merge-request|gate|molecule|message|agent|role|rig)$/;

interface Issue {
  story: Story;
  links: Link[];
  isHeldBack: boolean;
}

/** One issue on each line, as beads exports them; or the same as one list. */
export const beads: Format = (file) => {
  const isLines = isJsonLines(file);
  if (!isLines && !file.text.includes('"depends_on_id"')) return undefined;
  const { text, remarks } = isLines ? onlyIssues(file.text) : { text: file.text, remarks: [] };
  const source = isLines ? jsonLinesSource(text) : file.data();
  if (!source || !Array.isArray(source.value)) return undefined;
  const records = source.value.map((record) => new Fields(record));
  const isFirst = isFirstEdition(file.reading);
  const heldBack = isFirst ? undefined : whyHeldBack;
  const plan = readStructured(file, source, { kind: "beads issues", marks: { on: "closed", off: "open" }, heldBack });

  // A merge can leave two lines for one issue, and the later is the newer.
  const issues = new Map<string, Issue>();
  for (const [at, story] of plan.stories.entries()) {
    const record = records[at] ?? new Fields({});
    const links = linksOf(record);
    if (links) story.dependsOn = links.filter(({ type }) => !NOT_BLOCKING.test(type)).map(({ id }) => id);
    story.extras = { ...story.extras, dependencies: undefined };
    issues.set(story.id, { story, links: links ?? [], isHeldBack: !!heldBack?.(record) });
  }
  const dotted = isFirst
    ? undefined
    : underEpics(new Map([...issues].map(([id, issue]) => [id, withDottedParent(issue)])));
  const stories = dotted && !hasCycle(dotted) ? dotted : underEpics(issues);
  return withoutUnknownDependencies({ ...plan, stories, remarks });
};

function whyHeldBack(issue: Fields): string | undefined {
  const until = textOf(issue.at("defer_until"));
  if (Date.parse(until) > Date.now()) return `deferred until ${until.slice(0, 10)}`;
  if (textOf(issue.at("status")) === "blocked") return "blocked";
  const type = textOf(issue.at("issue_type"));
  return NO_WORK.test(type) ? `of the type ${type}` : undefined;
}

/** Blanks each line that is no issue, such as a memory or the marker of a conflict. Every offset stays. */
function onlyIssues(whole: string): { text: string; remarks: string[] } {
  const lines = unfenced(whole).split(/(?<=\n|\r(?!\n))/);
  const others: string[] = [];
  const kept = lines.map((line, at) => {
    if (!line.trim() || isIssue(line)) return line;
    others.push(String(at + 1));
    return line.replace(/[^\r\n]/g, " ");
  });
  const remark = `Warning: passed over what is no issue, on line ${firstFew(others, 5).join(", ")}.`;
  return { text: kept.join(""), remarks: others.length ? [remark] : [] };
}

function isIssue(line: string): boolean {
  const value = /^\s*\{/.test(line) ? orUndefined(() => jsonSource(line.replace(/,\s*$/, "")).value) : undefined;
  const fields = new Fields(value);
  const isNamed = !!(fields.text("id") || fields.text("title") || fields.text("description"));
  return isNamed && (fields.at("_type") ?? "issue") === "issue";
}

/** zoo-1.2 is a child of zoo-1, also where no link says so. */
function withDottedParent(issue: Issue): Issue {
  const parent = /^(.+)\.\d+$/.exec(issue.story.id)?.[1];
  if (!parent || issue.links.some(({ type }) => type === "parent-child")) return issue;
  return { ...issue, links: [...issue.links, { id: parent, type: "parent-child" }] };
}

/** What blocks an epic blocks its children, and the epic waits for them. */
function underEpics(issues: Map<string, Issue>): Story[] {
  const stories = new Map<string, Story>();
  for (const [id, { story }] of issues)
    stories.set(id, { ...story, dependsOn: [...story.dependsOn], parts: [], context: [] });
  for (const [own, story] of stories) {
    const { links = [], isHeldBack } = issues.get(own) ?? {};
    for (const { id } of links.filter(({ type }) => type === "parent-child")) {
      const parent = stories.get(id);
      if (!parent) continue;
      const blockers = issues.get(id)?.story.dependsOn ?? [];
      story.dependsOn.push(...blockers.filter((other) => !isChildOf(id, issues.get(other)?.links)));
      story.dependsOn = story.dependsOn.filter((other) => other !== id);
      story.reasonToLeaveOut ??=
        parent.reasonToLeaveOut && !parent.passes ? `part of ${id}, which is ${parent.reasonToLeaveOut}` : undefined;
      story.context.push(`Part of ${id}: ${parent.title}\n${parent.description}`.trim());
      parent.dependsOn.push(own);
      // An epic is closed without a child that is given up, but not without one that only waits.
      if (!isHeldBack) parent.parts.push(own);
      parent.confirmsOnly = true;
    }
  }
  return [...stories.values()];
}

function hasCycle(stories: Story[]): boolean {
  const ids = new Set(stories.map(({ id }) => id));
  const known = stories.map((story) => ({ ...story, dependsOn: story.dependsOn.filter((id) => ids.has(id)) }));
  return findCycle(known).length > 0;
}

/** A whole plan may have such a name too. */
function isJsonLines({ ending, text }: PlanFile): boolean {
  if (!/^\.(jsonl|ndjson)$/.test(ending)) return false;
  const first = orUndefined(() => JSON.parse(/\S.*/.exec(unfenced(text))?.[0] ?? "") as unknown);
  if (first !== undefined && !isRecord(first)) return /^\s*\S.*[\r\n]+\s*\{/.test(text);
  return first === undefined ? !/^\s*(\[|\{\s*[\r\n])/.test(text) : !storyListKey(new Fields(first));
}

interface Link {
  id: string;
  type: string;
}

/** An issue's links; undefined where the dependencies are plain ids. */
function linksOf(issue: Fields): Link[] | undefined {
  const listed = issue.at("dependencies");
  if (!Array.isArray(listed) || !listed.some(isRecord)) return undefined;
  return listed
    .filter(isRecord)
    .map((link) => ({ id: textOf(link.depends_on_id ?? link.id), type: textOf(link.type).toLowerCase() }));
}

function isChildOf(parent: string, links: Link[] = []): boolean {
  return links.some(({ id, type }) => id === parent && type === "parent-child");
}
