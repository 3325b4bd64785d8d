import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { findRepo, type GitLimits, type Repo } from "../git/repo.ts";
import type { Settings } from "../options/table.ts";
import { gitTimeout, left } from "../rules/budget.ts";
import { DRIVERS, type DriverTraits } from "../rules/drivers.ts";
import { type Ending, Halt, type NewEvent, type Snapshot } from "../state/events.ts";
import type { Lane } from "../state/lane.ts";
import { laneOf, type Run } from "../state/run.ts";
import { Journal } from "./journal.ts";
import { withLock } from "./lock.ts";

/** What an agent is doing right now. It is shown, and not journalled. */
export type Activity = { lane: string } & ({ type: "text"; text: string } | { type: "tool"; text: string });

/** A handle on one run, as seen from one of its lanes. */
export class Loop {
  readonly journal: Journal;
  /** The run whose lane this is; itself, outside a worktree. */
  readonly main: Loop;
  readonly laneName: string;
  /** Where the agent and the checks run. */
  readonly dir: string;
  /** Where the run was started, and is steered. */
  readonly home: string;
  /** What must differ in the environment of its commands. */
  env?: Record<string, string>;
  readonly slot: number;
  /** The latest snapshot. Running a command drops it. */
  snapshot?: Snapshot;
  /** What takes back each step of a start or a resume, should it be refused. Gone once an iteration begins. */
  undoSteps?: (() => unknown)[];
  /** The session that this process drives the run as. Another may take the run over. */
  driving?: string;
  onActivity?: (activity: Activity) => void;
  private found?: Repo;
  private readonly controller: AbortController;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(journal: Journal, lane?: { main: Loop; name: string; worktree: string; slot: number }) {
    this.journal = journal;
    this.main = lane?.main ?? this;
    this.laneName = lane?.name ?? "";
    this.slot = lane?.slot ?? 1;
    this.controller = lane?.main.controller ?? new AbortController();
    // Every lane's commands listen to it.
    setMaxListeners(0, this.signal);
    const { dir, worktree } = journal.run;
    this.home = resolve(journal.folder, dir);
    const place = lane?.worktree ?? worktree?.top;
    this.dir = place ? join(place, relative(this.homeRepo?.top ?? this.home, this.home)) : this.home;
    // Found now, since an agent may remove a worktree's link to it.
    this.found = this.repo;
  }

  static open(folder: string): Loop | undefined {
    const journal = existsSync(folder) ? new Journal(folder) : undefined;
    return journal?.started ? new Loop(journal) : undefined;
  }

  get run(): Run {
    return this.journal.run;
  }

  /** Of the folder that it works in. A run's own worktree has none until it is made, or once it is removed. */
  get repo(): Repo | undefined {
    const own = this.laneName ? undefined : this.run.worktree?.top;
    if (own && !this.found && !existsSync(join(own, ".git"))) return undefined;
    this.found ??= this.repoAround(this.dir);
    return this.found;
  }

  /** The main checkout. It has all the objects and refs of the worktrees. */
  get homeRepo(): Repo | undefined {
    return this.repoAround(this.home);
  }

  get settings(): Settings {
    return this.run.settings;
  }

  get driver(): DriverTraits {
    return DRIVERS[this.run.mode];
  }

  get lane(): Lane {
    return laneOf(this.run, this.laneName);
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

  /** A path among this lane's own files. */
  path(...parts: string[]): string {
    return join(this.journal.folder, ...(this.laneName ? ["lanes", this.laneName] : []), ...parts);
  }

  record(event: NewEvent & { endsTakeback?: boolean }): void {
    this.journal.append(event, this.laneName);
  }

  notice(text: string): void {
    this.record({ type: "notice", text });
  }

  /** The first reason to stop wins. */
  halt(ending: Ending): void {
    this.controller.abort(new Halt(ending));
  }

  /** For when a worktree has been made, or joined to its repository again. */
  forgetRepo(): void {
    this.found = undefined;
  }

  private repoAround(dir: string): Repo | undefined {
    const repo = this.run.git ? findRepo(dir) : undefined;
    return repo && { ...repo, limits: this.gitLimits() };
  }

  private gitLimits(): GitLimits {
    const timeLeft = () => (this.main.driving ? left(this.run, "max_time", Date.now()) : Number.POSITIVE_INFINITY);
    return {
      signal: this.signal,
      timeoutMs: () => gitTimeout(this.settings, timeLeft()),
      onHang: (reason) => {
        this.halt(timeLeft() > 0 ? { status: "paused", reason } : { status: "budget", limit: "max_time", reason });
        return this.signal.reason;
      },
    };
  }

  /** Reads and writes with no other process in between. */
  locked<T>(action: () => T): Promise<T> {
    return withLock(this.store, () => {
      this.journal.refresh();
      return action();
    });
  }

  /** Work on the plan and its branch, which the lanes do one at a time. */
  inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = this.main.queue.then(action);
    this.main.queue = result.catch(() => {});
    return result;
  }
}
