import { readIfThere, writeAtomic } from "../common/files.ts";
import { unixLines } from "../common/text.ts";
import { FLAG_ONLY_KEYS, flagOf, omit, pick, type Settings } from "../options/table.ts";
import { compareSettings, raisedLimits } from "../rules/edits.ts";
import { type Ending, Halt } from "../state/events.ts";
import type { Checkout } from "./checkout.ts";
import type { Loop } from "./loop.ts";
import { SWITCHED_OFF, withoutStateFile } from "./runs.ts";
import { copyPath, keepCopy, ownState, restoreIfSwept, saveState } from "./state-file.ts";
import { editState, type State } from "./state-format.ts";

/** The state file with its edits taken in, or why the loop must stop. Call under the lock. */
export function acceptState(checkout: Checkout, objection?: string): State | Ending {
  const { status, reason, session } = checkout.run;
  if (status !== "running") return { status, reason };
  if (session !== (checkout.loop.driving ?? session)) throw new Halt({ status: "paused", reason: "taken over" });
  restoreIfSwept(checkout.loop);
  putLimitsBack(checkout);
  const found = ownState(checkout.loop);
  if (!found) return withoutStateFile(checkout.loop);
  if (!found.state) return { status: "paused", reason: found.problem };
  if (found.state.fields.active === false) return SWITCHED_OFF;

  const settings = editedSettings(checkout.loop, found.state);
  const loosened = loosenedBy(checkout.loop, settings);
  if (loosened) {
    return { status: "paused", reason: `a gate was loosened in the state file (${loosened}). Resuming accepts that` };
  }
  if (objection) return { status: "paused", reason: objection };
  recordEdits(checkout, found.state, settings);
  return ownState(checkout.loop)?.state ?? found.state;
}

/** The file's settings, with the flag-only options as the run has them. */
export function editedSettings(loop: Loop, state: State): Settings {
  return { ...omit(state.settings, FLAG_ONLY_KEYS), ...pick(loop.settings, FLAG_ONLY_KEYS) };
}

export function loosenedBy(loop: Loop, settings: Settings): string | undefined {
  const loosened = compareSettings(loop.settings, settings).filter((change) => change.loosens);
  return loosened.map((change) => change.text).join("; ") || undefined;
}

/** An agent may not give itself more time. We can tell that it was the agent only if it named the file. */
function putLimitsBack(checkout: Checkout): void {
  const state = Object.values(checkout.run.lanes).some((lane) => lane.namedStateFile)
    ? ownState(checkout.loop)?.state
    : undefined;
  const raised = state ? raisedLimits(checkout.run, state.settings) : [];
  if (!state || !raised.length) return;
  const changes = raised.map(({ text }) => text).join("; ");
  checkout.notice(
    `Put back a limit that the agent raised in the state file (${changes}). To raise it yourself, edit it again.`,
  );
  writeAtomic(
    checkout.loop.statePath,
    editState(state, Object.fromEntries(raised.map(({ key }) => [key, checkout.settings[key]]))),
  );
}

function recordEdits(checkout: Checkout, state: State, settings: Settings): void {
  const copy = unixLines(readIfThere(copyPath(checkout.loop)) ?? "");
  const changes = compareSettings(checkout.settings, settings).map((change) => change.text);
  // Only forwards: an editor that saves an old buffer must not win iterations back.
  const { iteration = 0 } = state.fields;
  const skipTo = !checkout.name && iteration > Math.max(1, checkout.run.iteration) ? iteration : undefined;
  if (skipTo) changes.push(`iteration: ${checkout.run.iteration} → ${skipTo}`);
  const text = unixLines(state.text);
  if (!copy.endsWith(unixLines(state.text.slice(state.head[1])))) changes.push("the prompt");
  const flagOnlyKeys = compareSettings(settings, state.settings).map((change) => change.key);
  if (changes.length || (copy !== text && !flagOnlyKeys.length)) {
    const raised = raisedLimits(checkout.run, settings).map((change) => change.text);
    checkout.record({
      type: "edited",
      changes: changes.length ? changes : ["no setting"],
      settings,
      iteration: skipTo,
      raised,
    });
  }
  if (!flagOnlyKeys.length) {
    keepCopy(checkout.loop, state.text);
    return;
  }
  checkout.notice(
    `Put back ${flagOnlyKeys.join(", ")} in the state file: only a flag changes that (ralph resume ${flagOnlyKeys.map(flagOf).join(" ")}).`,
  );
  saveState(checkout.loop, state, Object.fromEntries(flagOnlyKeys.map((key) => [key, settings[key]])));
}
