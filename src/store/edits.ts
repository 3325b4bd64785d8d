import { readIfThere, writeAtomic } from "../common/files.ts";
import { unixLines } from "../common/text.ts";
import { flagOf, omit, POWER_KEYS, pick, type Settings } from "../options/table.ts";
import { compareSettings, raisedLimits } from "../rules/edits.ts";
import { type Ending, Halt } from "../state/events.ts";
import type { Loop } from "./loop.ts";
import { SWITCHED_OFF, withoutStateFile } from "./runs.ts";
import { copyPath, keepCopy, ownState, restoreIfSwept, saveState } from "./state-file.ts";
import { editState, type State } from "./state-format.ts";

/** The state file with its edits taken in, or why the loop must stop. Call under the lock. */
export function acceptState(loop: Loop, objection?: string): State | Ending {
  const { status, reason, session } = loop.run;
  if (status !== "running") return { status, reason };
  if (session !== (loop.main.driving ?? session)) throw new Halt({ status: "paused", reason: "taken over" });
  restoreIfSwept(loop);
  putLimitsBack(loop);
  const found = ownState(loop);
  if (!found) return withoutStateFile(loop);
  if (!found.state) return { status: "paused", reason: found.problem };
  if (found.state.fields.active === false) return SWITCHED_OFF;

  const settings = editedSettings(loop, found.state);
  const loosened = loosenedBy(loop, settings);
  if (loosened) {
    return { status: "paused", reason: `a gate was loosened in the state file (${loosened}). Resuming accepts that` };
  }
  if (objection) return { status: "paused", reason: objection };
  recordEdits(loop, found.state, settings);
  return ownState(loop)?.state ?? found.state;
}

/** The file's settings, with the powers that were given by flag. */
export function editedSettings(loop: Loop, state: State): Settings {
  return { ...omit(state.settings, POWER_KEYS), ...pick(loop.settings, POWER_KEYS) };
}

export function loosenedBy(loop: Loop, settings: Settings): string | undefined {
  const loosened = compareSettings(loop.settings, settings).filter((change) => change.loosens);
  return loosened.map((change) => change.text).join("; ") || undefined;
}

/** An agent may not give itself more time. We can tell that it was the agent only if it named the file. */
function putLimitsBack(loop: Loop): void {
  const state = Object.values(loop.run.lanes).some((lane) => lane.namedStateFile) ? ownState(loop)?.state : undefined;
  const raised = state ? raisedLimits(loop.run, state.settings) : [];
  if (!state || !raised.length) return;
  const changes = raised.map(({ text }) => text).join("; ");
  loop.notice(
    `Put back a limit that the agent raised in the state file (${changes}). To raise it yourself, edit it again.`,
  );
  writeAtomic(loop.statePath, editState(state, Object.fromEntries(raised.map(({ key }) => [key, loop.settings[key]]))));
}

function recordEdits(loop: Loop, state: State, settings: Settings): void {
  const copy = unixLines(readIfThere(copyPath(loop)) ?? "");
  const changes = compareSettings(loop.settings, settings).map((change) => change.text);
  // Only forwards: an editor that saves an old buffer must not win iterations back.
  const { iteration = 0 } = state.fields;
  const skipTo = !loop.laneName && iteration > Math.max(1, loop.run.iteration) ? iteration : undefined;
  if (skipTo) changes.push(`iteration: ${loop.run.iteration} → ${skipTo}`);
  const text = unixLines(state.text);
  if (!copy.endsWith(unixLines(state.text.slice(state.head[1])))) changes.push("the prompt");
  const powers = compareSettings(settings, state.settings).map((change) => change.key);
  if (changes.length || (copy !== text && !powers.length)) {
    const raised = raisedLimits(loop.run, settings).map((change) => change.text);
    loop.record({
      type: "edited",
      changes: changes.length ? changes : ["no setting"],
      settings,
      iteration: skipTo,
      raised,
    });
  }
  if (!powers.length) {
    keepCopy(loop, state.text);
    return;
  }
  loop.notice(
    `Put back ${powers.join(", ")} in the state file: only a flag changes that (ralph resume ${powers.map(flagOf).join(" ")}).`,
  );
  saveState(loop, state, Object.fromEntries(powers.map((key) => [key, settings[key]])));
}
