import { dirname, join } from "node:path";
import { orUndefined } from "../../common/errors.ts";
import { pathFrom, pathIn } from "../../common/files.ts";
import type { Settings } from "../../options/table.ts";
import { readPromptFile } from "../task-text.ts";

/** snarktank's script keeps its prompt beside the plan. A project's ordinary CLAUDE.md is not one. */
export function ralphPromptBeside(dir: string, { prd = "", agent = "claude" }: Settings): string | undefined {
  const names = agent.startsWith("claude") ? ["CLAUDE.md", "prompt.md"] : ["prompt.md", "CLAUDE.md"];
  const folder = dirname(pathIn(dir, prd));
  const found = names.find((name) => isRalphPrompt(folder, name, folder !== dir));
  return found && pathFrom(dir, join(folder, found));
}

function isRalphPrompt(folder: string, name: string, inSubfolder: boolean): boolean {
  const text = orUndefined(() => readPromptFile(folder, name));
  if (!text) return false;
  const signs = [/<promise>/, /prd\.json/, /progress\.txt/, /^#+ *ralph\b/im].filter((sign) => sign.test(text));
  if (name === "prompt.md") return signs.length > 0 || inSubfolder;
  return signs.length > 1 || (inSubfolder && folder.endsWith("ralph"));
}
