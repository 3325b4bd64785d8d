import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { GitLimits, Repo } from "../git/repo.ts";
import { findRepo } from "../git/repo.ts";
import type { Settings } from "../options/table.ts";
import { gitTimeout, left } from "../rules/budget.ts";
import type { DriverTraits } from "../rules/drivers.ts";
import { DRIVERS } from "../rules/drivers.ts";
import type { Ending, Event, NewEvent } from "../state/events.ts";
import { Halt } from "../state/events.ts";
import type { Run } from "../state/run.ts";
import { Checkout } from "./checkout.ts";
import { allEvents, Journal } from "./journal.ts";
import { withLock } from "./lock.ts";
import { WORKTREES } from "./places.ts";

/** What an agent is doing right now, or as a "step" the loop itself. It is shown, and not journalled. */
export interface Activity {
  lane: string;
  type: "text" | "tool" | "step";
  text: string;
}

/** A handle on one run: its journal, its state file, and the means to stop it. Its files are in checkouts. */
export class Loop {
  /** Where the run was started, and is steered. */
  readonly home: string;
  /** Where it works: the user's own folder, or the run's worktree. Stories that run side by side have others. */
  readonly main: Checkout;
  /** What takes back each step of a start or a resume, should it be refused. Gone once an iteration begins. */
  undoSteps?: (() => unknown)[];
  /** The session that this process drives the run as. Another may take the run over. */
  driving?: string;
  onActivity?: (activity: Activity) => void;
  private readonly controller = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly journal: Journal) {
    // Every checkout's commands listen to it.
    setMaxListeners(0, this.signal);
    this.home = resolve(journal.folder, journal.run.dir);
    this.main = new Checkout(this, "", journal.run.worktree?.top);
  }

  static open(folder: string): Loop | undefined {
    const journal = existsSync(folder) ? new Journal(folder) : undefined;
    return journal?.started ? new Loop(journal) : undefined;
  }

  get run(): Run {
    return this.journal.run;
  }

  get settings(): Settings {
    return this.run.settings;
  }

  get driver(): DriverTraits {
    return DRIVERS[this.run.mode];
  }

  /** The user's checkout. It has all the objects and refs of the worktrees. */
  get homeRepo(): Repo | undefined {
    return this.repoAround(this.home);
  }

  get store(): string {
    return dirname(dirname(this.journal.folder));
  }

  get statePath(): string {
    return join(this.home, ".claude", this.run.file);
  }

  /** Aborted, with a Halt as its reason, when all work must stop now. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** The worktree in which a story runs beside others, whether or not it has been made. */
  storyCheckout(name: string, slot = 1): Checkout {
    return new Checkout(this, name, join(this.storiesFolder, name), slot);
  }

  /** Where those worktrees are. */
  get storiesFolder(): string {
    return join(this.main.worktree ?? this.main.repo?.top ?? this.home, WORKTREES, this.run.id);
  }

  /** A path in the run's own folder. */
  path(...parts: string[]): string {
    return join(this.journal.folder, ...parts);
  }

  /** The whole journal, for what the fold does not keep. */
  events(): Event[] {
    return allEvents(this.journal.folder);
  }

  record(event: NewEvent): void {
    this.journal.append(event);
  }

  notice(text: string): void {
    this.record({ type: "notice", text });
  }

  /** The first reason to stop wins. */
  halt(ending: Ending): void {
    this.controller.abort(new Halt(ending));
  }

  /** Reads and writes with no other process in between. */
  locked<T>(action: () => T): Promise<T> {
    return withLock(this.store, () => {
      this.journal.refresh();
      return action();
    });
  }

  /** Work on the plan and its branch, which the checkouts do one at a time. */
  inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = this.queue.then(action);
    this.queue = result.catch(() => {});
    return result;
  }

  /** The repository around a folder, with git held to the run's limits. */
  repoAround(dir: string): Repo | undefined {
    const repo = this.run.git ? findRepo(dir) : undefined;
    return repo && { ...repo, limits: this.gitLimits() };
  }

  private gitLimits(): GitLimits {
    const timeLeft = () => (this.driving ? left(this.run, "max_time", Date.now()) : Number.POSITIVE_INFINITY);
    return {
      signal: this.signal,
      timeoutMs: () => gitTimeout(this.settings, timeLeft()),
      onHang: (reason) => {
        this.halt(timeLeft() > 0 ? { status: "paused", reason } : { status: "budget", limit: "max_time", reason });
        return this.signal.reason;
      },
    };
  }
}
