import { firstFew, oneLine } from "../../common/text.ts";
import { LOADERS } from "../../process/load.ts";
import { ownerOf } from "../../process/owner.ts";
import type { Family } from "../../process/sweep.ts";

const GRACE_MS = 300;

/**
 * What the commands of one run leave running. It is ended once no command of the run is at work: until then another
 * story may be using it, as with a build daemon.
 */
export class Leftovers {
  private working = 0;
  private readonly waiting: { family: Family; report(names: string[]): void }[] = [];
  private clearing: Promise<void> = Promise.resolve();

  /** Runs a command, but not while a daemon that it might turn to is being ended. */
  async during<T>(command: () => Promise<T>): Promise<T> {
    this.working++;
    try {
      await this.clearing;
      return await command();
    } finally {
      this.working--;
      if (!this.working) this.clearing = this.endAll();
      await this.clearing;
    }
  }

  /** With `onlyDaemons`, the rest is ended at once: an agent's dev server would hold the port of its own checks. */
  async keep(family: Family, onlyDaemons: boolean, report: (names: string[]) => void): Promise<void> {
    const { sweep, members } = await LOADERS.sweep();
    if (onlyDaemons && this.working > 1) report(await sweep({ ...family, spareDetached: true }, GRACE_MS));
    // By the time that they are ended, the leader's id may be another program's.
    const known = members(family).map(({ pid }) => ownerOf(pid));
    if (known.length) this.waiting.push({ family: { marker: family.marker, known }, report });
  }

  private async endAll(): Promise<void> {
    for (const { family, report } of this.waiting.splice(0)) {
      const { sweep } = await LOADERS.sweep();
      report(await sweep(family, GRACE_MS));
    }
  }
}

export function showEnded(names: string[]): string {
  return oneLine(firstFew([...new Set(names)], 8).join(", "));
}
