import { oneLine, plural } from "../common/text.ts";
import { Fields, isRecord, textOf } from "./fields.ts";
import type { Story, Unsure } from "./story.ts";

/** What a story is made of. Its agent is shown these, and does them all. */
const PARTS = /sub_?-?tasks|criteria|steps|dependen|children|comments|check|tests?$/i;
const SAYS_DONE = /done|complete|pass|finish|implemented|verified|closed/i;
const SAYS_OPEN =
  /^(false|no|0|open|new|ready|pending|planned|backlog|draft|to.?do|not.?started|in.?progress|doing|active|fail(ed|ing)?|blocked|(in.?)?review|hooked)?$/i;

/** Whether a JSON or YAML file may keep its work, or its progress, somewhere else than where we read it. */
export function unsureOfList(
  stories: Story[],
  rows: Fields[],
  listKey: string | undefined,
  others: [key: string, value: unknown][],
): Unsure | undefined {
  const beside = others.filter(([, value]) => holdsStories(value)).map(([key]) => `the list in ${quoted(key)}`);
  const fields = stories.flatMap(({ extras }) => Object.entries(extras));
  const within = fields
    .filter(([key, value]) => holdsStories(value) && !PARTS.test(key))
    .map(([key]) => `the lists in their ${quoted(key)}, one by one`);
  const hasFlags = rows.some((row) => row.key("flag"));
  const flags = (hasFlags ? [] : fields)
    .filter(([key, value]) => SAYS_DONE.test(key) && /^(true|false)$/.test(String(value)))
    .map(([key]) => `their ${quoted(key)}, as a sign of what is done`);
  const statuses = rows
    .filter((_row, at) => !stories[at]?.passes && !stories[at]?.reasonToLeaveOut)
    .map((row) => textOf(row.at(row.key("flag"))))
    .filter((status) => !SAYS_OPEN.test(status))
    .map((status) => `the status ${quoted(status)}, which counts as open`);
  const notTaken = [...new Set([...beside, ...within, ...flags, ...statuses])];
  const isUnknownShape = !hasFlags && /^(features|items)$/i.test(listKey ?? "");
  if (!notTaken.length && !isUnknownShape) return undefined;
  const entries = plural(stories.length, "entry", "entries") + (listKey ? ` of ${quoted(listKey)}` : "");
  return { taken: isUnknownShape ? `${entries}, with no sign of being tasks` : entries, notTaken };
}

export function looksLikeStory(value: unknown): boolean {
  const fields = new Fields(value);
  return !!fields.key("flag") && !!(fields.key("title") ?? fields.key("description"));
}

/** At any depth. */
function holdsStories(value: unknown): boolean {
  if (Array.isArray(value)) return value.some((item) => isRecord(item) && (looksLikeStory(item) || holdsStories(item)));
  return isRecord(value) && Object.values(value).some(holdsStories);
}

function quoted(key: string): string {
  return `"${oneLine(key, 40)}"`;
}
