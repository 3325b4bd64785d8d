import { withoutUnknownDependencies } from "./dependencies.ts";
import { Fields, isRecord } from "./fields.ts";
import { frontmatterWith } from "./frontmatter.ts";
import { isFirstEdition } from "./reading.ts";
import type { Format } from "./story.ts";
import { readStructured } from "./structured.ts";

/** Cursor keeps a plan's tasks in the frontmatter, as `todos`. The Markdown below says how to do them. */
export const cursor: Format = (file) => {
  if (isFirstEdition(file.reading)) return undefined;
  const { source, body = "" } = frontmatterWith(/^todos:\s+(- |\[\s*\{)/m, file.text) ?? {};
  const todos = new Fields(source?.value).at("todos");
  if (!source || !Array.isArray(todos) || !todos.length || !todos.every(isRecord)) return undefined;
  const plan = readStructured(file, source, { kind: "Cursor's todos", marks: { on: "completed", off: "pending" } });
  const preamble = [plan.preamble, body].filter(Boolean).join("\n\n");
  return { ...withoutUnknownDependencies(plan), isMarkdown: true, preamble };
};
