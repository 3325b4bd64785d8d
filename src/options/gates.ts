// What is known of every gate without loading its code. gates/load.ts has the other half of each row.

import { codeSpan } from "../common/text.ts";
import { DEFAULTS } from "./defaults.ts";
import { isSet, narrowsGlobs, type Option, type ValuesOf } from "./option.ts";
import * as kinds from "./values.ts";

interface GateRow<Options> {
  /** The one that is named like the row switches the gate on. */
  options: Options;
  /** A state file that sets such a gate is never adopted unasked. */
  runsCommands: boolean;
  /** The gate judges whether the task is done, so no promise is needed. */
  judgesTask?: boolean;
  /** For a gate that takes more than that option to switch on. */
  isOn?(settings: Record<string, unknown>): boolean;
  /** Lines of advice for the footer. Work that only confirms needs no change. */
  advice?(confirmsOnly: boolean): string[];
  /** What the footer and the start say must hold. */
  demands(settings: ValuesOf<Options> & Record<string, unknown>): string[];
}

function row<const Options extends Record<string, Option>>(gate: GateRow<Options>): GateRow<Options> {
  return gate;
}

const PROOF_MODES = ["ask", "strict", "off"] as const;

function strictness(mode: unknown): number {
  return ["ask", "strict"].indexOf(String(mode));
}

/** A run that was stored without the key has no proof, and no grade. */
export function isProofOn({ proof }: { proof?: unknown }): boolean {
  return strictness(proof) >= 0;
}

/** A test that is gone is then a doubt, and no failure. */
export function asksAboutDeletions({ proof, lower_score, raise_score }: Record<string, unknown>): boolean {
  return proof === "ask" && !lower_score && !raise_score;
}

export const GATES = {
  verify: row({
    options: {
      verify: { kind: kinds.list("CMD"), role: "gate", example: '"npm test"', help: "A check that must pass" },
      verify_timeout: {
        kind: kinds.duration,
        example: "10m",
        fallback: DEFAULTS.verifyTimeout,
        help: "End a check that takes longer, and count it as failed",
      },
    },
    runsCommands: true,
    demands: ({ verify = [] }) => verify.map((check) => `${codeSpan(check)} passes`),
  }),
  protect: row({
    options: {
      protect: {
        kind: kinds.list("GLOB"),
        role: "gate",
        loosens: (before?: string[], after?: string[]) => !!before?.length && narrowsGlobs(before, after),
        example: '"test/**"',
        help: "Files that must stay as they were; ! excludes, new files are fine",
      },
    },
    runsCommands: false,
    demands: ({ protect = [] }) => [
      `existing files matching ${protect.map(codeSpan).join(", ")} are unchanged (new tests go in new files)`,
    ],
  }),
  junit: row({
    options: {
      junit: {
        kind: kinds.text("FILE"),
        role: "gate",
        example: "junit.xml",
        help: "The report (or a glob) that a check writes: no test may vanish",
      },
      known_failures: {
        kind: kinds.toggle,
        role: "gate",
        loosens: (_before?: boolean, after?: boolean) => !!after,
        help: "With --junit: tests that failed at the start may go on failing",
      },
    },
    runsCommands: false,
    demands: (settings) => [
      asksAboutDeletions(settings) ? "no test is newly skipped" : "no test was removed or skipped",
    ],
  }),
  holdout: row({
    options: {
      holdout: {
        kind: kinds.list("CMD"),
        only: "runner",
        role: "flagOnly",
        example: '"pytest ../hidden"',
        help: "A check that the agent never sees; it learns only that it failed",
      },
    },
    runsCommands: true,
    demands: () => ["a hidden check passes"],
  }),
  proof: row({
    options: {
      proof: {
        kind: kinds.choice(...PROOF_MODES),
        role: "gate",
        loosens: (before?: string, after?: string) => strictness(after) < strictness(before),
        commonWord: true,
        example: "strict",
        fallback: DEFAULTS.proof,
        help: "A claim with doubts is asked about once, or refused; off runs no check in a copy",
      },
      judge_files: {
        kind: kinds.list("GLOB"),
        role: "gate",
        loosens: narrowsGlobs,
        example: '"data/expected/**"',
        help: "More files that judge the work, besides the usual tests and configuration; ! takes away",
      },
    },
    runsCommands: true,
    isOn: (settings) => isProofOn(settings) && (isSet(settings.verify) || isSet(settings.holdout)),
    demands: () => [],
    advice: (confirmsOnly) => [
      ...(confirmsOnly
        ? []
        : ["Add a test that fails without your change, unless one fails already or no behaviour changes."]),
      "Do not weaken, skip or delete tests, or loosen what runs them: the old ones will be run on your code.",
      "Before you claim, check each requirement of the task against what you did.",
    ],
  }),
  reviewer: row({
    options: {
      reviewer: {
        kind: kinds.agent,
        role: "gate",
        example: "codex",
        help: "A second agent checks the task, criterion by criterion; one more call for each claim",
      },
    },
    runsCommands: true,
    judgesTask: true,
    demands: () => ["a reviewer approves"],
  }),
};

export type GateName = keyof typeof GATES;

/** One type with the keys of every member of a union. */
type Merged<Union> = (Union extends unknown ? (member: Union) => void : never) extends (all: infer All) => void
  ? All
  : never;

export const GATE_OPTIONS: Merged<(typeof GATES)[GateName]["options"]> = Object.assign(
  {},
  ...Object.values(GATES).map((gate) => gate.options),
);

/** The gates that these settings switch on. */
export function gatesIn(settings: ValuesOf<typeof GATE_OPTIONS>): GateName[] {
  return (Object.keys(GATES) as GateName[]).filter((name) => GATES[name].isOn?.(settings) ?? isSet(settings[name]));
}

/** What must hold for a claim to be accepted, in words. */
export function demandsOf(settings: ValuesOf<typeof GATE_OPTIONS>): string[] {
  return gatesIn(settings).flatMap((name) => GATES[name].demands(settings));
}
