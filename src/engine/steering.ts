import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../common/errors.ts";
import { readIfThere } from "../common/files.ts";
import { unixLines } from "../common/text.ts";
import { flagOf, omit, POWER_KEYS, pick, type Settings } from "../options/table.ts";
import { compareSettings } from "../rules/edits.ts";
import { type Ending, Halt } from "../rules/events.ts";
import { checkSettings } from "../rules/validate.ts";
import type { Loop } from "../store/loop.ts";
import { DELETED, SWITCHED_OFF } from "../store/runs.ts";
import { copyPath, keepCopy, ownState, saveState } from "../store/state-file.ts";
import type { State } from "../store/state-format.ts";

/** Reads the state file and takes in its edits. Then, under the same lock, `next` may act on it. */
export async function withEditedState<T>(loop: Loop, next: (state: State) => T): Promise<T | Ending> {
  // Editors empty or rename a file for a moment as they save it.
  if (!ownState(loop)?.state) await sleep(100);
  return loop.locked(() => {
    const { status, reason, session } = loop.run;
    if (status !== "running") return { status, reason };
    if (session !== (loop.main.driving ?? session)) throw new Halt({ status: "paused", reason: "taken over" });
    const found = ownState(loop);
    if (!found) return DELETED;
    if (!found.state) return { status: "paused", reason: found.problem };
    if (found.state.fields.active === false) return SWITCHED_OFF;
    const ending = takeEdits(loop, found.state);
    return ending ?? next(ownState(loop)?.state ?? found.state);
  });
}

/** The file's settings, with the powers that were given by flag. */
export function editedSettings(loop: Loop, state: State): Settings {
  return { ...omit(state.settings, POWER_KEYS), ...pick(loop.settings, POWER_KEYS) };
}

export function loosenedBy(loop: Loop, settings: Settings): string | undefined {
  const loosened = compareSettings(loop.settings, settings).filter((change) => change.loosens);
  return loosened.map((change) => change.text).join("; ") || undefined;
}

function takeEdits(loop: Loop, state: State): Ending | undefined {
  const copy = unixLines(readIfThere(copyPath(loop)) ?? "");
  const settings = editedSettings(loop, state);
  const changes = compareSettings(loop.settings, settings).map((change) => change.text);
  const loosened = loosenedBy(loop, settings);
  if (loosened)
    return { status: "paused", reason: `a gate was loosened in the state file (${loosened}). Resuming accepts that` };
  try {
    if (changes.length) checkSettings(settings, loop.run.mode);
  } catch (error) {
    if (error instanceof InputError) return { status: "paused", reason: error.message };
    throw error;
  }
  // Only forwards: an editor that saves an old buffer must not win iterations back.
  const { iteration = 0 } = state.fields;
  const skipTo = !loop.laneName && iteration > Math.max(1, loop.run.iteration) ? iteration : undefined;
  if (skipTo) changes.push(`iteration: ${loop.run.iteration} → ${skipTo}`);
  const text = unixLines(state.text);
  if (!copy.endsWith(unixLines(state.text.slice(state.head[1])))) changes.push("the prompt");
  const powers = compareSettings(settings, state.settings).map((change) => change.key);
  if (changes.length || (copy !== text && !powers.length)) {
    loop.record({ type: "edited", changes: changes.length ? changes : ["no setting"], settings, iteration: skipTo });
  }
  if (!powers.length) return void keepCopy(loop, state.text);
  loop.notice(
    `Put back ${powers.join(", ")} in the state file: only a flag changes that (ralph resume ${powers.map(flagOf).join(" ")}).`,
  );
  saveState(loop, state, Object.fromEntries(powers.map((key) => [key, settings[key]])));
  return undefined;
}
