import { join } from "node:path";
import * as z from "zod/mini";
import { readJson, writeAtomic } from "../common/files.ts";
import type { Checkout } from "../store/checkout.ts";

/** One gate's part of a lane's baseline. */
export function baselinePart<T>(
  key: string,
  schema: z.ZodMiniType<T>,
): {
  read(checkout: Checkout): T | undefined;
  write(checkout: Checkout, value: T | undefined): void;
} {
  const readAll = (checkout: Checkout) => readJson(baselinePath(checkout), z.record(z.string(), z.unknown()));
  return {
    read: (checkout) => schema.safeParse(readAll(checkout)?.[key]).data,
    write: (checkout, value) =>
      writeAtomic(baselinePath(checkout), JSON.stringify({ ...readAll(checkout), [key]: value })),
  };
}

export function baselinePath(checkout: Checkout, laneName = checkout.name): string {
  return join(checkout.loop.path(...(laneName ? ["lanes", laneName] : [])), "baseline.json");
}
