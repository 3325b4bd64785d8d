import { stringify } from "yaml";
import { ENGLISH, type Words } from "./words.ts";

/** The names that plans use for each thing, in order of preference, without case, dashes or underscores. */
const NAMES = {
  stories: ["userstories", "stories", "tasks", "features", "items", "todos"],
  project: ["project", "projectname", "name", "title"],
  branch: ["branchname", "branch"],
  id: ["id", "storyid", "taskid"],
  title: ["title", "name"],
  description: ["description", "story", "details", "summary", "task"],
  criteria: ["acceptancecriteria", "criteria", "acceptance", "steps"],
  priority: ["priority"],
  flag: ["passes", "passed", "done", "completed", "complete", "status", "state"],
  status: ["status", "state"],
  notes: ["notes"],
  dependsOn: ["dependson", "dependencies", "blockedby"],
  verify: ["verify"],
  content: ["content"],
  testStrategy: ["teststrategy"],
  parallelGroup: ["parallelgroup"],
} as const;

const PRIORITIES = [
  /^(critical|blocker|urgent|highest)/,
  /^(high|must)/,
  /^(med|normal|should)/,
  /^(low$|low\b|could|nice)/,
  /^lowest/,
];

/** An object of a plan, read by what its keys mean. */
export class Fields {
  private readonly keys = new Map<string, string>();
  /** Keys whose whole value has been read. */
  private readonly used = new Set<string | undefined>();
  private readonly record: Record<string, unknown>;

  constructor(value: unknown) {
    this.record = isRecord(value) ? value : {};
    for (const key of Object.keys(this.record)) this.keys.set(key.toLowerCase().replace(/[-_ ]/g, ""), key);
  }

  /** The file's own key for a thing. One with a fitting value is preferred to one that is null. */
  key(name: keyof typeof NAMES, fits: (value: unknown) => boolean = () => true): string | undefined {
    let empty: string | undefined;
    for (const each of NAMES[name]) {
      const key = this.keys.get(each);
      if (key === undefined) continue;
      if (this.record[key] === null) empty ??= key;
      else if (fits(this.record[key])) return key;
    }
    return empty;
  }

  at(key: string | undefined): unknown {
    return key === undefined ? undefined : this.record[key];
  }

  text(name: keyof typeof NAMES): string {
    return this.list(name).join("\n");
  }

  list(name: keyof typeof NAMES): string[] {
    const key = this.key(name, (value) => value !== "");
    const items = [this.at(key)].flat();
    if (!items.some((item) => isRecord(item) && Object.keys(item).length > 1)) this.used.add(key);
    return items.map(textOf).filter(Boolean);
  }

  /** The keys that are switched on, as in `"optional": true`. */
  switches(): string[] {
    return Object.keys(this.record).filter((key) => this.record[key] === true || this.record[key] === "true");
  }

  /** All that has not been read yet, and is not empty. */
  extras(except?: string): Record<string, unknown> {
    const isEmpty = (value: unknown) => value === null || value === "" || (Array.isArray(value) && !value.length);
    const rest = Object.entries(this.record).filter(([key]) => !this.used.has(key) && key !== except);
    return Object.fromEntries(rest.filter(([, value]) => !isEmpty(value)));
  }

  priority(): number | undefined {
    const text = this.text("priority").toLowerCase();
    const number = /^p?\s?(-?\d+(\.\d+)?)/.exec(text)?.[1];
    const word = PRIORITIES.findIndex((pattern) => pattern.test(text));
    return number ? Number(number) : word < 0 ? undefined : word;
  }
}

export function showFields(fields: Record<string, unknown>): string {
  return Object.keys(fields).length ? stringify(fields, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd() : "";
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const DONE = new RegExp(`^(true|yes|1|x|${ENGLISH.done})$`, "i");

/** Any word that we do not know means open. */
export function meansDone(value: unknown, words: Words): boolean {
  const text = textOf(value);
  return DONE.test(text) || (text !== "false" && words.is(text, "done"));
}

export function textOf(value: unknown): string {
  if (!isRecord(value)) return Array.isArray(value) ? value.map(textOf).join(", ") : String(value ?? "").trim();
  const named =
    value.text ?? value.description ?? value.criterion ?? value.command ?? value.title ?? value.name ?? value.id;
  // YAML reads "- Given: a user" as a map.
  return named
    ? textOf(named)
    : Object.entries(value)
        .map(([key, item]) => `${key}: ${textOf(item)}`)
        .join(", ");
}
