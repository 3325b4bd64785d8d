import { basename } from "node:path";
import { InputError } from "../common/errors.ts";
import { oneLine } from "../common/text.ts";
import type { Flags } from "../options/table.ts";
import { judgingCommands } from "../options/work.ts";
import { DRIVERS } from "../rules/drivers.ts";
import { canGoOn } from "../rules/endings.ts";
import type { Driver } from "../state/events.ts";
import { findRunOrStateFile } from "../store/find.ts";
import type { Loop } from "../store/loop.ts";
import { officialPlugin } from "../store/official.ts";
import { isLive, runsAround } from "../store/runs.ts";
import { isBashFile } from "../store/state-format.ts";
import type { Occasion } from "./reopen.ts";
import { requirePerson } from "./reopen.ts";
import { resume } from "./resume.ts";
import { adopt } from "./start.ts";

/** Resumes the run that the user means, or adopts a state file that has none. `watch` gets it before anything happens. */
export async function resumeAround(
  dir: string,
  driver: Driver,
  flags: Flags,
  occasion: Occasion,
  watch: (loop: Loop) => void,
): Promise<Loop> {
  const { by, words } = occasion;
  const { commands, staysAlive } = DRIVERS[driver.mode];
  if (runsAround(dir).some(({ run }) => run.id === words?.text))
    throw new InputError(`${words?.text} is a run, and no task. Type: ${commands.resume} --run ${words?.text}`);
  // Words are about the latest work, be it completed.
  const isOwn = ({ run }: Loop) => run.session === driver.session && (!!words || canGoOn(run));
  const hasStopped = (loop: Loop) => loop.home === dir && !isLive(loop) && (!!words || canGoOn(loop.run));
  const { loop: known, unowned } = findRunOrStateFile(dir, {
    id: flags.run,
    prefer: staysAlive ? [] : [isOwn, hasStopped],
  });
  if (known) {
    watch(known);
    await resume(known, driver, flags, occasion);
    return known;
  }
  if (!unowned) throw new InputError(`There is no loop to resume here. Start one with: ${commands.start} "your task"`);

  const { path, found } = unowned;
  if (!found.state) throw new InputError(found.problem);
  requirePerson(by, `adopt ${path}`);
  const official = isBashFile(found.text) && officialPlugin(dir);
  if (official)
    throw new InputError(
      `${path} belongs to the official plugin. To take it over, first type: claude plugin disable ${official}`,
    );
  const checks = oneLine(judgingCommands(found.state.settings).join("; ") || "none", 1000);
  const loop = await adopt(dir, path, found.state, driver, (adopted) => {
    watch(adopted);
    adopted.notice(`Adopted ${basename(path)}. The commands that it runs: ${checks}`);
  });
  await resume(loop, driver, flags, occasion);
  return loop;
}
