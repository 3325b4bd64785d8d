import { apply, firstRun } from "../../src/state/run.ts";

export const START = Date.parse("2030-01-01T00:00:00Z");

/** The fold of a journal that exists only here. An event's `second` is its time after the start. */
export function runOf({ mode = "runner", ...settings }, ...events) {
  const at = (second = 0) => new Date(START + second * 1000).toISOString();
  const started = { type: "started", at: at(), version: 1, id: "k3x9", mode, session: "s", settings };
  return events
    .flat()
    .reduce((run, { second, ...event }) => apply(run, { at: at(second), ...event }), firstRun(started));
}

export const begun = (iteration, more) => ({ type: "iteration-started", iteration, cap: 0, before: {}, ...more });

export const ended = (iteration, more) => ({
  type: "iteration-ended",
  iteration,
  claimed: false,
  idle: false,
  feedback: [],
  ...more,
});

/** Iterations from 1 to `count`, each begun and ended. */
export const iterations = (count, more) =>
  Array.from({ length: count }, (_, at) => [begun(at + 1), ended(at + 1, more)]).flat();

export const planOf = (open, passed = 0, fresh = true) => ({
  type: "plan",
  branch: "b",
  base: "",
  fresh,
  stories: Array.from({ length: open + passed }, (_, at) => ({ id: `S${at}`, title: "", passes: at >= open })),
});

export const result = (name, ok, more) => ({ kind: "verify", name, ok, summary: ok ? "passed" : "failed", ...more });
