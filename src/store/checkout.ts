import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Repo } from "../git/repo.ts";
import type { TreeState } from "../git/snapshot.ts";
import type { Settings } from "../options/table.ts";
import type { NewEvent, Snapshot } from "../state/events.ts";
import type { Lane } from "../state/lane.ts";
import type { Run } from "../state/run.ts";
import { laneOf } from "../state/run.ts";
import type { Loop } from "./loop.ts";

/** One folder in which a run's agent and checks work, with its own lane of the journal. */
export class Checkout {
  /** Where the agent and the checks run. */
  readonly dir: string;
  /** What must differ in the environment of its commands. */
  env?: Record<string, string>;
  /** The latest snapshot, with what git found for it. Running a command drops it. */
  snapshot?: Snapshot & { state?: TreeState };
  private found?: Repo;

  constructor(
    readonly loop: Loop,
    /** The name of its lane. The run's main checkout has none. */
    readonly name: string,
    /** The checkout's top, if it is a worktree of ours and not the user's own folder. */
    readonly worktree?: string,
    readonly slot = 1,
  ) {
    const { home } = loop;
    this.dir = worktree ? join(worktree, relative(loop.homeRepo?.top ?? home, home)) : home;
    // Found now, since an agent may remove a worktree's link to it.
    this.found = this.repo;
  }

  /** A worktree has none until it is made, or once it is removed. */
  get repo(): Repo | undefined {
    if (this.worktree && !this.found && !existsSync(join(this.worktree, ".git"))) return undefined;
    this.found ??= this.loop.repoAround(this.dir);
    return this.found;
  }

  get lane(): Lane {
    return laneOf(this.run, this.name);
  }

  get run(): Run {
    return this.loop.run;
  }

  get settings(): Settings {
    return this.loop.settings;
  }

  get signal(): AbortSignal {
    return this.loop.signal;
  }

  /** A path among what the run keeps about this checkout. */
  path(...parts: string[]): string {
    return this.loop.path(...(this.name ? ["lanes", this.name] : []), ...parts);
  }

  record(event: NewEvent & { endsTakeback?: boolean }): void {
    this.loop.journal.append(event, this.name);
  }

  notice(text: string): void {
    this.record({ type: "notice", text });
  }

  /** For when a worktree has been made, removed, or joined to its repository again. */
  forgetRepo(): void {
    this.found = undefined;
  }
}
