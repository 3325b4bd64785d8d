import { statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../../common/errors.ts";
import { isInside, listFolder, remove } from "../../common/files.ts";
import { cacheFolder } from "../../common/home.ts";
import { digest } from "../../common/text.ts";
import type { Loop } from "../../store/loop.ts";

const ABANDONED_AFTER = 14 * 86_400_000;

/** Outside the project, where its test runners would collect them and resolve packages upwards. */
function checkoutsFolder({ main }: Loop): string {
  const cache = cacheFolder();
  const inProject = !cache || isInside(main.repo?.top ?? main.dir, cache);
  return inProject ? join(tmpdir(), `ralph-checkouts-${process.getuid?.() ?? ""}`) : join(cache, "checkouts");
}

/** The folder of a run's disposable checkouts. */
export function checkoutsOf(loop: Loop): string {
  return join(checkoutsFolder(loop), `${loop.run.id}-${digest(loop.main.dir + loop.run.startedAt)}`);
}

/** Removes a run's own, and those of runs that never ended. */
export function removeCheckouts(loop: Loop): void {
  const all = listFolder(checkoutsFolder(loop)).map((name) => join(checkoutsFolder(loop), name));
  for (const folder of all) {
    attempt(() => {
      if (folder === checkoutsOf(loop) || Date.now() - statSync(folder).mtimeMs > ABANDONED_AFTER) remove(folder);
    });
  }
}
