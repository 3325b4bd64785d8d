// Vitest's global setup. A test makes and removes hundreds of small files, which takes a quarter less time in memory.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, statfsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { THOROUGH } from "./thorough.ts";

const MEMORY = "/dev/shm";
const ROOM = 1024 ** 3;

export function setup() {
  // A crash should be tried against a real disk.
  if (THOROUGH || !existsSync(MEMORY)) return undefined;
  const folder = mkdtempSync(join(MEMORY, "ralph-tests-"));
  if (canHoldProjects(folder)) process.env.RALPH_TEST_MEMORY = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}

/** A container's is small and runs no program, and an old kernel's does not note when a file was made. */
function canHoldProjects(folder) {
  const { bavail, bsize } = statfsSync(folder);
  const program = join(folder, "probe");
  writeFileSync(program, "#!/bin/sh\n", { mode: 0o755 });
  return bavail * bsize > ROOM && spawnSync(program).status === 0 && statSync(program).birthtimeMs > 0;
}
