import { InputError } from "../../common/errors.ts";
import { oneLine } from "../../common/text.ts";
import { SyntaxFault } from "../../common/yaml.ts";
import { Fields, isRecord, meansDone } from "./fields.ts";
import type { Path, Source } from "./source.ts";
import { checkCount, checkStories, type Flag, idMaker, isClosingCheck, type Plan, type Story } from "./story.ts";

const isScalar = (value: unknown) => typeof value !== "object";

/** Reads a JSON or YAML plan, in any of the shapes that people write. */
export function readStructured(source: Source, text: string, name: string): Plan {
  const top = new Fields(source.value);
  const listKey =
    top.key("stories", (value) => Array.isArray(value) && value.length > 0) ?? top.key("stories", Array.isArray);
  const items = Array.isArray(source.value) ? source.value : top.at(listKey);
  if (!Array.isArray(items)) throw noStories(name);
  checkCount(items.length, name);
  const rows = items.map((item, at) => ({ fields: new Fields(item), path: [...(listKey ? [listKey] : []), at] }));
  const offsets = rows.map(({ path }) => source.span(path)?.start ?? 0);
  const flags = rows.flatMap(({ fields }) => fields.key("flag", isScalar) ?? []);
  const words = rows
    .map(({ fields }) => fields.at(fields.key("flag", isScalar)))
    .filter((value) => /^(?!true|false|yes|no$)\p{L}/iu.test(String(value ?? "")));
  const style = {
    key: flags[0] ?? "passes",
    on: String(words.find(meansDone) ?? "done"),
    off: String(words.find((word) => !meansDone(word)) ?? "pending"),
  };
  const makeId = idMaker();

  const stories = rows.map(({ fields, path }, at): Story => {
    const description = fields.text("description");
    const title = fields.text("title") || oneLine(description, 500) || fields.text("id");
    const flag = isRecord(items[at]) && title ? flagOf(source, text, path, fields, style) : undefined;
    if (!flag)
      throw new SyntaxFault(`story ${at + 1} cannot be read. Write it out as an object with a title`, offsets[at] ?? 0);
    return {
      id: fields.text("id") || makeId(title),
      title,
      description,
      acceptanceCriteria: fields.list("criteria"),
      priority: fields.priority(),
      passes: meansDone(fields.at(fields.key("flag", isScalar))),
      notes: fields.text("notes"),
      dependsOn: fields.list("dependsOn"),
      verify: fields.list("verify"),
      confirmsOnly: isClosingCheck(title),
      flag,
    };
  });
  // A dependency may name a story by its title, or list several ids in one text.
  const ids = new Map([
    ...stories.map(({ title, id }) => [title, id] as const),
    ...stories.map(({ id }) => [id, id] as const),
  ]);
  for (const story of stories) {
    story.dependsOn = story.dependsOn
      .flatMap((other) => ids.get(other) ?? other.split(/, ?/))
      .filter((other) => ids.has(other) || !/^(none)?$/i.test(other));
  }
  const plan = {
    text,
    checklist: false,
    project: top.text("project"),
    branchName: top.text("branch"),
    description: top.text("description"),
    stories,
  };
  checkStories(plan, name, offsets);
  return plan;
}

export function noStories(name: string): InputError {
  return new InputError(
    `${name} has no stories. Add a "userStories" list, or in Markdown lines like "- [ ] Add login"; ralph plan --from FILE writes one.`,
  );
}

/** A flag is written back in the file's own terms: its key, its words and its quotes. */
function flagOf(
  source: Source,
  text: string,
  path: Path,
  fields: Fields,
  style: { key: string; on: string; off: string },
): Flag | undefined {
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
  ].find((words) => words.includes(value));
  const wordy = !pair && (value !== "" || /^stat/i.test(key ?? style.key));
  const quote = /^["']/.exec(raw)?.[0] ?? (wordy && source.json ? '"' : "");
  const spell = (word = "") => (quote === '"' || /[^\w -]/.test(word) ? JSON.stringify(word) : quote + word + quote);
  const [on, off] = (wordy ? [style.on, style.off] : (pair ?? ["true", "false"])).map(spell) as [string, string];
  return meansDone(value) ? { ...place, on: raw, off } : { ...place, on, off: raw || off };
}
