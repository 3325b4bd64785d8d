import { join } from "node:path";
import { readJson, writeAtomic } from "../common/files.ts";
import type { Loop } from "../store/loop.ts";

/** One gate's part of a lane's baseline. */
export function baselinePart<T>(key: string): {
  read(loop: Loop): T | undefined;
  write(loop: Loop, value: T | undefined): void;
} {
  const readAll = (loop: Loop) => readJson<Record<string, T>>(baselinePath(loop));
  return {
    read: (loop) => readAll(loop)?.[key],
    write: (loop, value) => writeAtomic(baselinePath(loop), JSON.stringify({ ...readAll(loop), [key]: value })),
  };
}

export function baselinePath(loop: Loop, laneName = loop.laneName): string {
  return join(loop.main.path(...(laneName ? ["lanes", laneName] : [])), "baseline.json");
}
