import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError, orUndefined } from "../common/errors.ts";
import { appendToFile, readUncheckedJson, sizeOf } from "../common/files.ts";
import { KB } from "../common/limits.ts";
import { parseLine, readChunks, splitLines } from "../common/lines.ts";
import { type Event, JOURNAL_VERSION, type NewEvent } from "../state/events.ts";
import { apply, firstRun, type Run } from "../state/run.ts";

/** Raise this whenever the fold changes: older caches are then ignored. */
const CACHE_VERSION = 20;
const CACHE_EVERY = 4 * KB;

interface Cache {
  version: number;
  offset: number;
  run: Run;
}

/** A run's append-only record, and its fold. A cache of the fold keeps the thousandth iteration cheap. */
export class Journal {
  readonly listeners: ((event: Event) => void)[] = [];
  private folded?: Run;
  private offset = 0;
  private cached = 0;
  private torn = false;

  constructor(readonly folder: string) {
    const cache = readUncheckedJson<Cache>(join(folder, "cache.json"));
    if (cache?.version === CACHE_VERSION && cache.offset <= sizeOf(pathOf(folder))) {
      this.folded = cache.run;
      this.offset = this.cached = cache.offset;
    }
    this.refresh();
  }

  get started(): boolean {
    return !!this.folded;
  }

  get run(): Run {
    if (!this.folded) throw new Error(`${pathOf(this.folder)} holds no run`);
    return this.folded;
  }

  /** Takes in what was appended since the last look, by any process. */
  refresh(): void {
    if (sizeOf(pathOf(this.folder)) <= this.offset) return;
    const events: Event[] = [];
    const { end, pending } = readEvents(this.folder, this.offset, (event) => {
      if (event.type === "started") this.folded = firstRun(event);
      else if (this.folded) this.folded = apply(this.folded, event);
      if (this.listeners.length) events.push(event);
    });
    this.offset = end - pending;
    this.torn = pending > 0;
    for (const event of events) for (const listener of this.listeners) listener(event);
  }

  /** Gives a listener every event from the first, and those to come. */
  replay(listener: (event: Event) => void): void {
    this.listeners.push(listener);
    this.offset = 0;
    this.refresh();
  }

  append(event: NewEvent & { endsTakeback?: boolean }, lane?: string): void {
    this.refresh();
    const { type, ...rest } = event;
    const line = JSON.stringify({ type, at: new Date().toISOString(), lane: lane || undefined, ...rest });
    // Half a line, from a crash or a full disk, must not swallow this one.
    appendToFile(pathOf(this.folder), `${this.torn ? "\n" : ""}${line}\n`);
    this.refresh();
    if (this.offset - this.cached < CACHE_EVERY) return;
    const cache: Cache = { version: CACHE_VERSION, offset: this.offset, run: this.run };
    orUndefined(() => writeFileSync(join(this.folder, "cache.json"), JSON.stringify(cache)));
    this.cached = this.offset;
  }
}

export function allEvents(folder: string): Event[] {
  const events: Event[] = [];
  if (sizeOf(pathOf(folder))) readEvents(folder, 0, (event) => events.push(event));
  return events;
}

function readEvents(folder: string, from: number, onEvent: (event: Event) => void): { end: number; pending: number } {
  const lines = splitLines((line) => {
    const event = parseLine<Event>(line);
    if (event?.type === "started" && event.version > JOURNAL_VERSION) {
      throw new InputError(`${pathOf(folder)} was written by a newer Ralph. Update Ralph to open it.`);
    }
    if (event?.type && event.at) onEvent(event);
  });
  return { end: readChunks(pathOf(folder), from, lines.write), pending: lines.pending() };
}

function pathOf(folder: string): string {
  return join(folder, "journal.jsonl");
}
