import { type GateName, gatesIn } from "../options/gates.ts";
import type { Settings } from "../options/table.ts";
import type { Checkout } from "../store/checkout.ts";
import { recordReports } from "../workspace/ownership/observe.ts";
import type { BaselineMove, Gate, Place } from "./gate.ts";

/** In the order that they run. A gate's code and libraries load only if it is set. */
const LOADERS: Record<GateName, () => Promise<{ gate: Gate }>> = {
  protect: () => import("./protect.ts"),
  verify: () => import("./verify.ts"),
  junit: () => import("./junit/gate.ts"),
  holdout: () => import("./holdout.ts"),
  proof: () => import("./proof/gate.ts"),
  reviewer: () => import("./review/gate.ts"),
};

export function loadGates(settings: Settings): Promise<Gate[]> {
  const wanted: string[] = gatesIn(settings);
  const loaders = Object.entries(LOADERS).filter(([name]) => wanted.includes(name));
  return Promise.all(loaders.map(async ([, load]) => (await load()).gate));
}

export async function validateGates(place: Place, settings: Settings, earlier: Settings = {}): Promise<void> {
  for (const gate of await loadGates(settings)) await gate.validate?.(place, settings, earlier);
}

export async function moveBaseline(checkout: Checkout, move: BaselineMove): Promise<void> {
  for (const gate of await loadGates(checkout.settings)) await gate.baseline?.(checkout, move);
}

/** The files that the gates have written in a folder. */
export async function generatedFiles(dir: string, settings: Settings): Promise<string[]> {
  return (await loadGates(settings)).flatMap((gate) => gate.generated?.(dir, settings) ?? []);
}

/** Call before a checkpoint, so that it holds none of those files. */
export async function leaveOutGenerated(checkout: Checkout): Promise<void> {
  await recordReports(checkout, await generatedFiles(checkout.dir, checkout.settings));
}
