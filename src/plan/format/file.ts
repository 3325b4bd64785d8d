import { extname } from "node:path";
import { InputError } from "../../common/errors.ts";
import { readText, writeAtomic } from "../../common/files.ts";
import { LIMITS } from "../../common/limits.ts";
import { lineAt } from "../../common/text.ts";
import { Malformed, SyntaxFault } from "../../common/yaml.ts";
import { readChecklist } from "./checklist.ts";
import { jsonSource, yamlSource } from "./source.ts";
import type { Plan } from "./story.ts";
import { noStories, readStructured } from "./structured.ts";

/** The latest plans read or written. A large one is looked at several times an iteration. */
let recent: Plan[] = [];

export function parsePlan(text: string, name: string): Plan {
  const ending = extname(name).toLowerCase();
  const json = ending.startsWith(".json") || (!/^\.(ya?ml|md|markdown)$/.test(ending) && /^\s*[{[]/.test(text));
  if (!json && !/^\.ya?ml$/.test(ending)) return readChecklist(text, name);
  try {
    return readStructured(json ? jsonSource(text) : yamlSource(text), text, name);
  } catch (fault) {
    if (!(fault instanceof SyntaxFault)) throw fault;
    const fix = fault instanceof Malformed ? ". Correct that line, or the end of the one before" : "";
    throw new InputError(`${name}, line ${lineAt(text, fault.offset)}: ${fault.message}${fix}.`);
  }
}

/** `likely` is a plan that the file may well hold, which spares parsing it. */
export function readPlan(path: string, likely?: () => Plan): Plan {
  const file = readText(path, LIMITS.plan);
  if (!file)
    throw new InputError(
      `There is no plan at ${path}. Check the path, or make one with /ralph-prd or ralph plan --from FILE.`,
    );
  const known = recent.find((plan) => plan.text === file.text) ?? likely?.();
  return known?.text === file.text ? known : remember(parsePlan(file.text, path));
}

/** For the start of work. Later, a checklist may be emptied. */
export function readFullPlan(path: string): Plan {
  const plan = readPlan(path);
  if (!plan.stories.length) throw noStories(path);
  return plan;
}

/** Writes in the encoding that the file has. */
export function writePlan(path: string, plan: Plan): void {
  const file = readText(path, LIMITS.plan);
  if (file?.text !== plan.text) writeAtomic(path, file ? Buffer.concat([file.bom, file.encode(plan.text)]) : plan.text);
  remember(plan);
}

function remember(plan: Plan): Plan {
  recent = [plan, ...recent.slice(0, 2)];
  return plan;
}
