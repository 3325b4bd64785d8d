// A holdout's command and output are kept outside the project. The state file and the journal have only its key.

import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readIfThere, writeAtomic } from "../common/files.ts";

export function holdoutKey(command: string): string {
  return `hidden-${createHash("sha256").update(command).digest("hex").slice(0, 16)}`;
}

export function saveHoldout(command: string): void {
  mkdirSync(holdoutPath(""), { recursive: true, mode: 0o700 });
  writeAtomic(holdoutPath(holdoutKey(command)), command);
}

export function readHoldout(key: string): string | undefined {
  return /^[\w-]+$/.test(key) ? readIfThere(holdoutPath(key)) : undefined;
}

export function holdoutPath(name: string): string {
  const { XDG_STATE_HOME, APPDATA } = process.env;
  return join(XDG_STATE_HOME || APPDATA || join(homedir(), ".local", "state"), "ralph", "holdouts", name);
}
