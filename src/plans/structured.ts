import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import { SyntaxFault } from "../common/yaml.ts";
import { titleWritesFailingTests } from "./failing-tests.ts";
import { Fields, isRecord, meansDone, showFields } from "./fields.ts";
import { idFrom, uniqueIds } from "./identity.ts";
import { FOR_A_PERSON, leftOutByStatus } from "./left-out.ts";
import { orderByGroup } from "./parallel-groups.ts";
import { isFirstEdition } from "./reading.ts";
import type { Path, Source } from "./source.ts";
import type { Format, Mark, Plan, PlanFile, Story } from "./story.ts";
import { checkCount, newPlan, newStory } from "./story.ts";
import { looksLikeStory, unsureOfList } from "./unsure-list.ts";
import type { Words } from "./words.ts";

const isScalar = (value: unknown) => typeof value !== "object";

/** A JSON or YAML plan, in any of the shapes that people write. */
export const structured: Format = (file) => {
  const source = file.data();
  return source && readStructured(file, source, { kind: `a ${source.json ? "JSON" : "YAML"} plan` });
};

export interface Dialect {
  kind: string;
  /** Where the plan is, if it is not the whole file. */
  root?: string;
  /** The format's words for done and open, if the file has neither yet. */
  marks?: { on: string; off: string };
  /** Why the format's own tool would not hand a story out. */
  heldBack?: (fields: Fields) => string | undefined;
  /** Criteria that the format keeps under a key of its own. */
  criteria?: (fields: Fields) => string[];
}

export function storyListKey(top: Fields): string | undefined {
  return top.key("stories", (value) => Array.isArray(value) && value.length > 0) ?? top.key("stories", Array.isArray);
}

export function readStructured(file: PlanFile, source: Source, dialect: Dialect): Plan {
  const { kind, root } = dialect;
  const value = root === undefined ? source.value : new Fields(source.value).at(root);
  const top = new Fields(value);
  const listKey = storyListKey(top);
  const items = Array.isArray(value) ? value : top.at(listKey);
  if (!Array.isArray(items)) throw noStories(file.name);
  checkCount(items.length, file.name);

  const list = [root ?? [], listKey ?? []].flat();
  const rows = items.map((item) => new Fields(item));
  const style = styleOf(rows, file.words, dialect);
  const unique = uniqueIds();
  const stories = rows.map((fields, at) => {
    const offset = source.span([...list, at])?.start ?? 0;
    const description = fields.text("description");
    const title = fields.text("title") || oneLine(description, 500) || fields.text("content") || fields.text("id");
    const mark = isRecord(items[at]) && title ? markOf(source, file, [...list, at], fields, style) : undefined;
    if (!mark) throw new SyntaxFault(`story ${at + 1} cannot be read. Write it out as an object with a title`, offset);
    const id = fields.text("id") || unique(idFrom(title));
    return newStory({
      id,
      title,
      description,
      offset,
      marks: [mark],
      ...detailsOf(fields, title, file.words, dialect),
    });
  });
  resolveDependencies(stories);
  if (!isFirstEdition(file.reading)) orderByGroup(stories, rows);

  const about = { project: top.text("project"), branchName: top.text("branch"), description: top.text("description") };
  const extras = Object.entries(top.extras()).filter(([key]) => key !== listKey);
  const otherLists = extras.filter(([, each]) => Array.isArray(each) && each.some(looksLikeStory));
  const preamble = showFields(Object.fromEntries(extras.filter((extra) => !otherLists.includes(extra))));
  const unsure = unsureOfList(stories, rows, listKey, extras);
  return newPlan(file, { kind, stories, ...about, preamble, unsure });
}

function detailsOf(fields: Fields, title: string, words: Words, dialect: Dialect): Partial<Story> {
  const waivers = [fields.text("status"), ...fields.switches()].map((status) => leftOutByStatus(status, words));
  return {
    acceptanceCriteria: [...fields.list("criteria"), ...(dialect.criteria?.(fields) ?? [])],
    priority: fields.priority(),
    passes: meansDone(fields.at(fields.key("flag", isScalar)), words),
    notes: fields.text("notes"),
    dependsOn: fields.list("dependsOn"),
    verify: fields.list("verify"),
    reasonToLeaveOut:
      waivers.find(Boolean) ??
      dialect.heldBack?.(fields) ??
      (words.begins(title, "manualCheck") ? FOR_A_PERSON : undefined),
    writesFailingTests: titleWritesFailingTests(title),
    extras: fields.extras(fields.key("flag", isScalar)),
  };
}

function styleOf(
  rows: Fields[],
  words: Words,
  { marks: usual = { on: "done", off: "pending" }, heldBack }: Dialect,
): { key: string; on: string; off: string } {
  const keys = rows.flatMap((fields) => fields.key("flag", isScalar) ?? []);
  const used = rows
    .filter((fields) => !heldBack?.(fields))
    .map((fields) => String(fields.at(fields.key("flag", isScalar)) ?? ""))
    .filter((word) => /^(?!true|false|yes|no$)\p{L}/iu.test(word) && !leftOutByStatus(word, words));
  return {
    key: keys[0] ?? "passes",
    on: used.find((word) => meansDone(word, words)) ?? usual.on,
    off: used.find((word) => !meansDone(word, words)) ?? usual.off,
  };
}

/** A dependency may name a story by its title or by one of its subtasks, or list several ids in one text. */
function resolveDependencies(stories: Story[]): void {
  const ids = new Map([
    ...stories.map(({ title, id }) => [title, id] as const),
    ...stories.map(({ id }) => [id, id] as const),
  ]);
  for (const story of stories) {
    story.dependsOn = story.dependsOn
      .flatMap((other) => ids.get(other) ?? other.split(/, ?/))
      .flatMap((other) => {
        const parent = ids.has(other) ? undefined : ids.get(other.replace(/\.\d+$/, ""));
        return parent === story.id ? [] : (parent ?? other);
      })
      .filter((other) => ids.has(other) || !/^(none)?$/i.test(other));
  }
}

export function noStories(name: string): InputError {
  return new InputError(
    `${name} has no stories. Add a "userStories" list, or in Markdown lines like "- [ ] Add login" or "### Task 1: Add login".`,
  );
}

/** A flag is written back in the file's own terms: its key, its words and its quotes. */
export function markOf(
  source: Source,
  { text, words }: PlanFile,
  path: Path,
  fields: Fields,
  style: { key: string; on: string; off: string },
): Mark | undefined {
  const key = fields.key("flag", isScalar);
  const span = key === undefined ? undefined : source.span([...path, key]);
  const slot = key === undefined ? source.slot(path, style.key) : undefined;
  const place = span
    ? { ...span, prefix: span.start === span.end ? " " : "" }
    : slot && { start: slot.at, end: slot.at, prefix: slot.prefix };
  if (!place) return undefined;
  const raw = text.slice(place.start, place.end);
  const value = String(fields.at(key) ?? "").toLowerCase();
  const pair = [
    ["true", "false"],
    ["yes", "no"],
    ["1", "0"],
  ].find((each) => each.includes(value));
  const wordy = !pair && (value !== "" || /^stat/i.test(key ?? style.key));
  const quote = /^["']/.exec(raw)?.[0] ?? (wordy && source.json ? '"' : "");
  const spell = (word = "") => (quote === '"' || /[^\w -]/.test(word) ? JSON.stringify(word) : quote + word + quote);
  const [on, off] = (wordy ? [style.on, style.off] : (pair ?? ["true", "false"])).map(spell) as [string, string];
  return meansDone(value, words) ? { ...place, on: raw, off } : { ...place, on, off: raw || off };
}
