import type { Loop } from "./loop.ts";
import { isLive, runsAround } from "./runs.ts";

/** Gives a run a RALPH_SLOT for each of its checkouts: the lowest that no live run of the repository has. */
export async function takeSlots(loop: Loop): Promise<void> {
  const wanted = loop.settings.parallel ?? 1;
  if ((loop.run.slots?.length ?? 0) >= wanted) return;
  await loop.locked(() => {
    const others = runsAround(loop.home).filter((other) => other.run.id !== loop.run.id && isLive(other));
    const slots = [...(loop.run.slots ?? [])];
    const taken = new Set([...slots, ...others.flatMap(({ run }) => run.slots ?? [])]);
    for (let slot = 1; slots.length < wanted; slot++) if (!taken.has(slot)) slots.push(slot);
    loop.record({ type: "slots", slots });
  });
}
