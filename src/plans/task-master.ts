import { join } from "node:path";
import * as z from "zod/mini";
import { readJson } from "../common/files.ts";
import { firstFew, oneLine } from "../common/text.ts";
import { withoutUnknownDependencies } from "./dependencies.ts";
import { Fields, isRecord } from "./fields.ts";
import { isFirstEdition } from "./reading.ts";
import type { Source } from "./source.ts";
import type { Format, Plan, PlanFile } from "./story.ts";
import { type Dialect, readStructured, storyListKey } from "./structured.ts";

const RULES: Partial<Dialect> = {
  heldBack: (fields) => /^(blocked|review)$/.exec(fields.text("status"))?.[0],
  criteria: (fields) => fields.list("testStrategy"),
};

/** Task Master keeps one list of tasks under each tag. Before it had tags, it kept only one. */
export const taskMaster: Format = (file) => {
  const source = file.data();
  const top = source?.value;
  if (!source || !isRecord(top)) return undefined;
  const rules = isFirstEdition(file.reading) ? {} : RULES;
  const listKey = storyListKey(new Fields(top));
  if (listKey) {
    const tasks = [top[listKey]].flat();
    const isUntagged = rules === RULES && tasks.some((task) => isRecord(task) && "testStrategy" in task);
    return isUntagged ? readTasks(file, source, { kind: "Task Master's tasks", ...rules }) : undefined;
  }

  const tags = Object.keys(top).filter((tag) => isTag(tag, top[tag]));
  const tag = [file.reading.tag, "master", ...tags].find((each) => each !== undefined && tags.includes(each));
  if (tag === undefined) return undefined;
  const others = firstFew(
    tags.filter((each) => each !== tag),
    5,
  ).join(", ");
  const kind = oneLine(`Task Master's tasks under the tag "${tag}"${others && ` (not ${others})`}`);
  return { ...readTasks(file, source, { kind, root: tag, ...rules }), reading: { ...file.reading, tag } };
};

function readTasks(file: PlanFile, source: Source, dialect: Dialect): Plan {
  return withoutUnknownDependencies(readStructured(file, source, dialect));
}

/** A tag may be a bare list. So may a key of any other file, which is why its entries must be like the tool's. */
function isTag(name: string, value: unknown): boolean {
  if (!Array.isArray(value)) return Array.isArray(new Fields(value).at("tasks"));
  const isTask = (task: unknown) =>
    isRecord(task) && ["id", "title", "status", "dependencies"].every((key) => key in task);
  return name === "master" || value.some(isTask);
}

/** The tag that the tool itself is on, from the state that it keeps above its tasks. */
export function currentTag(planPath: string): string | undefined {
  const { currentTag: tag } = readJson(join(planPath, "../../state.json"), z.object({ currentTag: z.string() })) ?? {};
  return tag;
}
