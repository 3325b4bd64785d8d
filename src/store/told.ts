// Warnings that would be the same at every start are given once for a project.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { remove, writeAtomic } from "../common/files.ts";
import { digest } from "../common/text.ts";
import type { Loop } from "./loop.ts";

/** Said each time, or once. Permissions, publishing and money are always said. */
export type Notice = string | { once: string };

export function textOf(notice: Notice): string {
  return typeof notice === "string" ? notice : notice.once;
}

export function tell(loop: Loop, notices: Notice[]): void {
  for (const notice of notices) {
    if (typeof notice === "string") loop.notice(notice);
    else if (markTold(loop.store, notice.once)) {
      loop.notice(notice.once);
      // After a start that is refused, the user's eye is on the refusal.
      loop.undoSteps?.push(() => remove(markOf(loop.store, notice.once)));
    }
  }
}

/** False if the project has been told this before. */
export function markTold(store: string, text: string): boolean {
  if (existsSync(markOf(store, text))) return false;
  writeAtomic(markOf(store, text), "", { durable: false });
  return true;
}

function markOf(store: string, text: string): string {
  return join(store, "told", digest(text));
}
