import { commitUnfinished } from "../delivery/unfinished.ts";
import type { NewEvent } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { finishTakeback } from "../workspace/takeback.ts";
import { loadWork } from "./load.ts";

/** Finishes a takeback that a crash cut short, with all that follows from it. Returns its result. */
export async function finishInterrupted(loop: Loop): Promise<NewEvent | undefined> {
  const result = await finishTakeback(loop.main);
  if (result?.type === "rolled-back") await followRollback(loop, result.reopened ?? []);
  return result;
}

export async function followRollback(loop: Loop, reopened: string[]): Promise<void> {
  if (reopened.length) (await loadWork(loop.settings)).undo?.reopen(loop.main, reopened);
  await commitUnfinished(loop);
}
