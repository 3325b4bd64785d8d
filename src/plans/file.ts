import { extname } from "node:path";
import { InputError } from "../common/errors.ts";
import { readText, sizeOf, writeAtomic } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import { lineAt } from "../common/text.ts";
import { Malformed, SyntaxFault } from "../common/yaml.ts";
import { askAnAgent } from "./advice.ts";
import { backlog } from "./backlog.ts";
import { beads } from "./beads.ts";
import { cursor } from "./cursor.ts";
import { checkStories } from "./dependencies.ts";
import { withCompanions } from "./failing-tests.ts";
import { renamed, withIdsOf } from "./identity.ts";
import { markSkipped } from "./left-out.ts";
import { legacyChecklist } from "./legacy-checklist.ts";
import { markdown } from "./markdown/read.ts";
import { LATEST_EDITION, type Reading } from "./reading.ts";
import type { Source } from "./source.ts";
import { jsonSource, yamlSource } from "./source.ts";
import type { Format, Plan, PlanFile } from "./story.ts";
import { noStories, structured } from "./structured.ts";
import { currentTag, taskMaster } from "./task-master.ts";
import { wordsFor } from "./words.ts";

/** The first that takes a file reads it. */
const FORMATS: Format[] = [beads, taskMaster, structured, legacyChecklist, cursor, backlog, markdown];

/** The latest plans read or written. A large one is looked at several times an iteration. */
let recent: Plan[] = [];

export function parsePlan(text: string, name: string, reading: Reading = {}): Plan {
  const file = planFile(text, name, reading);
  try {
    for (const format of FORMATS) {
      const plan = format(file);
      if (plan) return settled(plan, name);
    }
    throw noStories(name);
  } catch (fault) {
    if (!(fault instanceof SyntaxFault)) throw fault;
    const fix = fault instanceof Malformed ? ". Correct that line, or the end of the one before" : "";
    throw new InputError(`${name}, line ${lineAt(text, fault.offset)}: ${fault.message}${fix}.`);
  }
}

function planFile(text: string, name: string, reading: Reading): PlanFile {
  const ending = extname(name).toLowerCase();
  const isJson = ending.startsWith(".json") || (!/^\.(ya?ml|md|markdown)$/.test(ending) && /^\s*[{[]/.test(text));
  const parse = isJson ? jsonSource : /^\.ya?ml$/.test(ending) ? yamlSource : undefined;
  let source: Source | undefined;
  const data = () => {
    source ??= parse?.(text);
    return source;
  };
  return { name, ending, text, reading, words: wordsFor(reading), data };
}

/** What holds for every format. */
function settled(plan: Plan, name: string): Plan {
  checkStories(plan, name);
  const { isLegacy, kept } = plan.reading;
  const merged = isLegacy ? plan.stories : withCompanions(plan.stories);
  const result = {
    ...plan,
    stories: kept ? renamed(merged, (id) => (Object.hasOwn(kept, id) && kept[id]) || id) : merged,
  };
  if (!isLegacy) markSkipped(result);
  return result;
}

/** How a file is read before any run has settled that. */
export function firstReading(path: string): Reading {
  return { edition: LATEST_EDITION, tag: currentTag(path) };
}

/** `likely` is a plan that the file may well hold, which spares parsing it. */
export function readPlan(path: string, reading = firstReading(path), likely?: () => Plan): Plan {
  const file = readText(path, LIMITS.plan);
  if (!file)
    throw new InputError(
      `There is no plan at ${path}. Check the path, or make one with /ralph-prd or ralph plan --from FILE.`,
    );
  const isIt = (plan?: Plan) => plan?.text === file.text && JSON.stringify(plan.reading) === JSON.stringify(reading);
  const known = recent.find(isIt) ?? likely?.();
  return known && isIt(known) ? known : remember(parsePlan(file.text, path, reading));
}

/** Another version of a plan, read alike, and with the same ids for the same stories. */
export function readVersionOf(earlier: Plan, path: string, likely = () => earlier): Plan {
  return withIdsOf(earlier, readPlan(path, earlier.reading, likely));
}

/** For the start of work. Later, a checklist may be emptied. `name` is the file as its user would type it. */
export function readFullPlan(path: string, name: string, reading?: Reading): Plan {
  try {
    const plan = readPlan(path, reading);
    if (!plan.stories.length) throw noStories(path);
    return plan;
  } catch (fault) {
    const size = sizeOf(path);
    if (!(fault instanceof InputError) || !size || size > LIMITS.prompt) throw fault;
    throw new InputError(`${fault.message} ${askAnAgent(name)}`);
  }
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
