import { statSync } from "node:fs";
import { adopt } from "../../engine/start.ts";
import { isTracked } from "../../git/git.ts";
import { findRepo } from "../../git/repo.ts";
import { GATES, gatesIn } from "../../options/gates.ts";
import { FLAG_ONLY_KEYS } from "../../options/table.ts";
import { excludeFromGit } from "../../store/exclude.ts";
import type { Loop } from "../../store/loop.ts";
import { officialPlugin } from "../../store/official.ts";
import { storeOf } from "../../store/places.ts";
import { unownedStateFilesIn } from "../../store/runs.ts";
import { isBashFile, ownersIn, type State } from "../../store/state-format.ts";
import { markTold } from "../../store/told.ts";
import { type Call, driverOf } from "./session.ts";

const FRESH_MS = 3_600_000;

/** A state file with no run: this session's own from the bash plugin, or a harmless one that nobody owns. */
export async function adoptAtStop({ payload, dir }: Call): Promise<{ loop?: Loop; message?: string }> {
  for (const { path, found } of unownedStateFilesIn(dir)) {
    const { session } = ownersIn(found.text);
    if (session && session !== payload.session_id) continue;
    if (isBashFile(found.text) && officialPlugin(dir)) return { message: officialNotice(dir) };
    if (!found.state) {
      if (session) return { message: `Ralph is paused: ${found.problem}` };
      continue;
    }
    if (found.state.fields.active === false || !(session || (await isHarmless(dir, path, found.state)))) continue;
    return { loop: await adopt(dir, path, found.state, driverOf(payload)) };
  }
  return {};
}

/** How to disable the official plugin, said once for each project. */
export function officialNotice(dir: string): string | undefined {
  const plugin = officialPlugin(dir);
  if (!plugin) return undefined;
  const notice = `The official Ralph plugin is enabled too. Each leaves the other's loops alone. To disable it: claude plugin disable ${plugin}`;
  excludeFromGit(dir);
  return markTold(storeOf(dir), notice) ? notice : undefined;
}

/** Thousands of public repositories have committed a state file by accident. */
async function isHarmless(dir: string, path: string, { settings, fields, unknown }: State): Promise<boolean> {
  const commands = gatesIn(settings).some((name) => GATES[name].runsCommands);
  const reachesOut = [...FLAG_ONLY_KEYS, "prd", "prompt_file", "lower_score", "raise_score"] as const;
  if (fields.run_id || unknown.length || commands || reachesOut.some((key) => settings[key])) return false;
  const fresh = Date.now() - statSync(path).mtimeMs < FRESH_MS;
  return fresh && !(await isTracked(findRepo(dir), path));
}
