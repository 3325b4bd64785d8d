import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../common/errors.ts";
import type { Settings } from "../options/table.ts";
import { compareSettings } from "../rules/edits.ts";
import { checkSettings } from "../rules/validate.ts";
import { type Ending, isEnding } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { acceptState, editedSettings } from "../store/edits.ts";
import type { Loop } from "../store/loop.ts";
import { ownState } from "../store/state-file.ts";
import type { State } from "../store/state-format.ts";
import { validateGates } from "./load.ts";

/**
 * Takes in the edits to the state file, if the gates have nothing against them. Then, under the same lock, `next` may
 * act on it.
 */
export async function withEditedState<T>(checkout: Checkout, next: (state: State) => T): Promise<T | Ending> {
  // Editors empty or rename a file for a moment as they save it.
  if (!ownState(checkout.loop)?.state) await sleep(100);
  for (;;) {
    const proposed = proposedSettings(checkout.loop);
    const objection = await objectionTo(checkout.loop, proposed);
    const done = await checkout.loop.locked(() => {
      // No gate may run under the lock, so the file can have been saved again meanwhile.
      if (compareSettings(proposed, proposedSettings(checkout.loop)).length) return undefined;
      const state = acceptState(checkout, objection);
      return { result: isEnding(state) ? state : next(state) };
    });
    if (done) return done.result;
  }
}

function proposedSettings(loop: Loop): Settings {
  const state = ownState(loop)?.state;
  return state ? editedSettings(loop, state) : loop.settings;
}

async function objectionTo(loop: Loop, proposed: Settings): Promise<string | undefined> {
  if (!compareSettings(loop.settings, proposed).length) return undefined;
  try {
    checkSettings(proposed, loop.run);
    await validateGates(loop.main, proposed, loop.settings);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}
