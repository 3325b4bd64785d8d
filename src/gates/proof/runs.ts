// The runs in the copy, and when one of them may be believed. It starts nothing itself.

import { codeSpan, oneLine } from "../../common/text.ts";
import type { GateResult } from "../../state/events.ts";
import type { Overlay } from "../../workspace/copies/project-copy.ts";
import type { TestCase } from "../junit/test-case.ts";
import type { ChangedFunction } from "./functions.ts";

export type Stage =
  | "replay"
  | "oldTestsOnly"
  | "oldCode"
  | "newTestsOnOldCode"
  | "emptied"
  | "emptiedOldTests"
  | "emptiedInVain"
  | "unaltered"
  | "brokenChange"
  | "brokenCode"
  | "failingExit"
  | "earlyExit"
  | "commit";

/** The stages that alter code and no test, so that a failure shows that the check reads the copy's code. */
const ALTER_CODE: Stage[] = ["oldCode", "newTestsOnOldCode", "emptied", "brokenChange", "brokenCode", "failingExit"];

export interface Variant {
  /** Test files that the change left alone are taken out. */
  isNarrow?: boolean;
  emptied?: ChangedFunction;
  /** For a stage that has no overlay of its own. */
  overlay?: Overlay;
}

/** A check's result in the copy. */
export interface Trial extends GateResult {
  /** By its report, if it wrote one. */
  failures?: TestCase[];
  isWhole?: boolean;
}

export interface Trials {
  /** Why a check cannot be run in the copy at all, if that is known beforehand. */
  obstacle(check: string): string | undefined;
  canNarrow(check: string): Promise<boolean>;
  /** The same files are never run twice. */
  run(stage: Stage, check: string, variant?: Variant): Promise<Trial>;
}

export class Runs {
  /** For each check whose runs in the copy mean nothing, why. */
  readonly obstacles = new Map<string, string>();
  /** The checks that have failed on altered code. */
  readonly readers = new Set<string>();

  constructor(private readonly trials: Trials) {}

  canRun(check: string): boolean {
    const obstacle = this.trials.obstacle(check);
    if (obstacle) this.obstacles.set(check, obstacle);
    return !this.obstacles.has(check);
  }

  /** A narrowed run counts only if it passes with nothing else altered. */
  async narrowed(check: string): Promise<Variant> {
    const mayWork = this.canRun(check) && (await this.trials.canNarrow(check));
    return { isNarrow: mayWork && (await this.trials.run("unaltered", check, { isNarrow: true })).ok };
  }

  /** Undefined if the check cannot run there: a failure counts only if the `control` passes. */
  async run(
    stage: Stage,
    check: string,
    variant: Variant = {},
    control: Stage = "unaltered",
  ): Promise<Trial | undefined> {
    if (!this.canRun(check)) return undefined;
    const result = await this.trials.run(stage, check, variant);
    if (result.ok) return result;
    const controlled = await this.trials.run(control, check, { isNarrow: variant.isNarrow });
    if (!controlled.ok) this.obstacles.set(check, failsThere(controlled));
    else if (ALTER_CODE.includes(stage)) this.readers.add(check);
    return controlled.ok ? result : undefined;
  }

  /** For a question that any of the tests may answer: the few are asked first, and if they pass, all. */
  async fails(stage: Stage, check: string, variant: Variant = {}): Promise<boolean | undefined> {
    const narrowed = await this.narrowed(check);
    if (narrowed.isNarrow && !(await this.run(stage, check, { ...variant, ...narrowed }))?.ok) return true;
    const result = await this.run(stage, check, variant);
    return result && !result.ok;
  }
}

export function failsThere({ name, summary, log }: GateResult): string {
  return `${showCheck(name)} ${summary} in a copy of the project, with nothing altered (see ${log}). If it needs more there, give the command that installs that as --setup, or as setup in .claude/ralph.yaml`;
}

export function readsElsewhere(check: string): string {
  return `${showCheck(check)} passes in a copy of the project whose code is broken, so it does not read that code. Have it build what it tests, and use no absolute path or running container`;
}

export function showCheck(check: string): string {
  return codeSpan(oneLine(check, 100));
}
