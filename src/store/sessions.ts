import { join } from "node:path";
import * as z from "zod/mini";
import { readIfThere, readJson } from "../common/files.ts";
import { lastSignOfLife } from "./heartbeat.ts";
import type { Loop } from "./loop.ts";
import { claudeHome } from "./official.ts";
import { sessionPointer } from "./places.ts";

// Whether a Claude Code session still drives its loop. The hook runs only now and then, so nothing holds on to it.

/** With no process to ask, a session that has written nothing for this long is taken to be gone. */
const SILENCE_MS = 2 * 3_600_000;
const SETTLING_MS = 2000;
/** Under --reinject fresh the session is idle between iterations. */
const REWINDING_MS = 8000;

export function hasSession(loop: Loop): boolean {
  const { id, session, owner, waiting } = loop.run;
  // Without this file the hook does not find the loop.
  if (readIfThere(sessionPointer(loop.store, session)) !== id) return false;
  return !!owner || Date.now() - Math.max(lastSignOfLife(loop), waiting?.until ?? 0) < SILENCE_MS;
}

/** The session's turn has ended with no word to the hook, as after Esc. The host notes for each process whether it is at work. */
export function isSessionIdle({ run }: Loop): boolean {
  if (!run.owner || run.waiting) return false;
  const path = join(claudeHome(), "sessions", `${run.owner.pid}.json`);
  const { status, statusUpdatedAt: since = 0 } =
    readJson(path, z.object({ status: z.string(), statusUpdatedAt: z.number() })) ?? {};
  return (
    status === "idle" &&
    since > Date.parse(run.at) &&
    Date.now() - since > (run.host.due === "ready" ? REWINDING_MS : SETTLING_MS)
  );
}
