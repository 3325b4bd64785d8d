import { join } from "node:path";
import * as z from "zod/mini";
import { readJson } from "../common/files.ts";
import { firstFew, oneLine } from "../common/text.ts";
import { withoutUnknownDependencies } from "./dependencies.ts";
import { Fields, isRecord } from "./fields.ts";
import type { Format } from "./story.ts";
import { readStructured, storyListKey } from "./structured.ts";

/** Task Master keeps one list of tasks under each tag. */
export const taskMaster: Format = (file) => {
  const source = file.data();
  const top = source?.value;
  if (!source || !isRecord(top) || storyListKey(new Fields(top))) return undefined;
  const tags = Object.keys(top).filter((tag) => Array.isArray(new Fields(top[tag]).at("tasks")));
  const tag = [file.reading.tag, "master", ...tags].find((each) => each !== undefined && tags.includes(each));
  if (tag === undefined) return undefined;

  const others = firstFew(
    tags.filter((each) => each !== tag),
    5,
  ).join(", ");
  const kind = oneLine(`Task Master's tasks under the tag "${tag}"${others && ` (not ${others})`}`);
  const plan = readStructured(file, source, { kind, root: tag });
  return { ...withoutUnknownDependencies(plan), reading: { ...file.reading, tag } };
};

/** The tag that the tool itself is on, from the state that it keeps above its tasks. */
export function currentTag(planPath: string): string | undefined {
  const { currentTag: tag } = readJson(join(planPath, "../../state.json"), z.object({ currentTag: z.string() })) ?? {};
  return tag;
}
