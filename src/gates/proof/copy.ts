import { pathFrom } from "../../common/files.ts";
import { KB, LIMITS, MB } from "../../common/limits.ts";
import { digest, firstFew } from "../../common/text.ts";
import { milliseconds } from "../../common/units.ts";
import { gitList } from "../../git/git.ts";
import { toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeState } from "../../git/snapshot.ts";
import { DEFAULTS } from "../../options/defaults.ts";
import { isManifest, isSource } from "../../project/judge-files.ts";
import { startsTestRunner } from "../../project/only-tests.ts";
import type { Checkout } from "../../store/checkout.ts";
import { readHoldout } from "../../store/holdouts.ts";
import type { Site } from "../../workspace/commands/confine.ts";
import { type CommandResult, failedInOrder, runForResult } from "../../workspace/commands/result.ts";
import { type Overlay, ProjectCopy } from "../../workspace/copies/project-copy.ts";
import { mapPaths } from "../../workspace/copies/relocate.ts";
import type { OutsideChange } from "../../workspace/ownership/outside-git.ts";
import { originsOf } from "../../workspace/places.ts";
import type { Round } from "../gate.ts";
import { tryHoldouts } from "../holdout.ts";
import type { SortedChange } from "../judge/sort.ts";
import { commitOverlay } from "./commit.ts";
import { emptiedIn, showFunction } from "./functions.ts";
import { narrowingFor } from "./narrow.ts";
import { brokenChangeFor, brokenCodeFor, type Overlays } from "./overlays.ts";
import type { Stage, Trial, Trials, Variant } from "./runs.ts";
import { showCheck } from "./runs.ts";

/** Each with its name in the journal. */
const STAGES: Record<Stage, { stored: string; doing: string }> = {
  replay: { stored: "replay", doing: "on the new code, with the old tests and configuration" },
  oldTestsOnly: { stored: "oldJudge", doing: "on the new code, with none but the old tests" },
  newTestsOnOldCode: { stored: "witness", doing: "on the old code, with the new tests" },
  oldCode: { stored: "oldCode", doing: "on the old code, to see that it still fails" },
  emptied: { stored: "emptied", doing: "to see that the tests notice" },
  emptiedOldTests: { stored: "emptiedOldTests", doing: "with none but the old tests, which should not notice" },
  emptiedInVain: { stored: "emptiedInVain", doing: "by lines that never run, to see that they compile" },
  brokenChange: { stored: "brokenChange", doing: "with the changed code broken, to see that it reads the change" },
  failingExit: { stored: "failingExit", doing: "with a new exit made a failure, to see whether it is reached" },
  earlyExit: { stored: "earlyExit", doing: "with a new exit taken at once, to see that the tests notice" },
  unaltered: { stored: "unaltered", doing: "with nothing altered, to see that it works there" },
  brokenCode: { stored: "canary", doing: "on broken code, to see that it reads the copy" },
  commit: { stored: "commit", doing: "on the commit itself, without what stays out of it" },
};

/** Altered code may wait for ever, so such a run gets this many times the check's own time. */
const PATIENCE = 4;
const LEAST_PATIENCE_MS = 10_000;

/** Stands for the holdouts among the checks, so that no command of theirs is shown. */
export const HIDDEN_CHECK = "the hidden check";

/** What is tried in the copy. */
export interface Case {
  state: TreeState;
  change: SortedChange;
  overlays: Overlays;
  round?: Round;
  /** What the agent has changed, and the commit will lack. */
  outside?: { changes: OutsideChange[]; base: string };
}

/** Runs checks in the disposable checkout, which it opens when the first one needs it. */
export class ChecksInCopy implements Trials {
  private copy?: ProjectCopy;
  private failedSetup?: CommandResult;
  private listing?: Promise<string[]>;
  private narrowing?: Overlay;
  private readonly results = new Map<string, Trial>();

  constructor(
    private readonly checkout: Checkout,
    private readonly repo: Repo,
    private readonly tried: Case,
  ) {}

  /** What the user should know if a check fails there. */
  get shortcomings(): string[] {
    const leftOut = firstFew(this.copy?.tooLarge.map((path) => pathFrom(this.repo.top, path)) ?? [], 5);
    const limit = `${LIMITS.ignoredCopy / MB / KB} GB`;
    return leftOut.length ? [`Ignored files are copied up to ${limit}, which left out ${leftOut.join(", ")}`] : [];
  }

  get uncommitted(): OutsideChange[] {
    return this.tried.outside?.changes ?? [];
  }

  /** A check that names the project's path would run in the project itself, wherever it is started. */
  obstacle(check: string): string | undefined {
    const removals = originsOf(this.checkout).map(({ top }) => [top, ""] as const);
    const text = check === HIDDEN_CHECK ? (this.checkout.settings.holdout ?? []).map(readHoldout).join("\n") : check;
    if (mapPaths(text, removals) === text) return undefined;
    return `${showCheck(check)} names the project by its absolute path, so it cannot run in a copy. Give it a relative path`;
  }

  async canNarrow(check: string): Promise<boolean> {
    const { change, overlays } = this.tried;
    if (!startsTestRunner(change.traces.get(check))) return false;
    this.narrowing ??= narrowingFor(change, overlays, await this.paths());
    return this.narrowing.size > 0;
  }

  async run(stage: Stage, check: string, variant: Variant = {}): Promise<Trial> {
    const overlay = new Map([
      ...((variant.isNarrow && this.narrowing) || []),
      ...(await this.overlayFor(stage, variant)),
    ]);
    const key = JSON.stringify([check, [...overlay]]);
    const trial = this.results.get(key) ?? (await this.runOnce(stage, check, variant, overlay));
    this.results.set(key, trial);
    return trial;
  }

  /** A new project has none to break. */
  async hasCode(): Promise<boolean> {
    return [...(await this.overlayFor("brokenCode", {})).keys()].some(isSource);
  }

  /** Every file of the new tree. */
  paths(): Promise<string[]> {
    this.listing ??= gitList(this.repo, ["ls-tree", "-r", "-z", "--name-only", this.tried.state.tree]);
    return this.listing;
  }

  private async runOnce(stage: Stage, check: string, variant: Variant, overlay: Overlay): Promise<Trial> {
    const { checkout } = this;
    const { stored, doing } = STAGES[stage];
    const { isNarrow, emptied } = variant;
    const how = [isNarrow && "for the changed test files", emptied && `with ${showFunction(emptied)} emptied`, doing];
    checkout.notice(`Proof: running ${showCheck(check)} in a copy, ${how.filter(Boolean).join(", ")}`);
    checkout.loop.onActivity?.({ lane: checkout.name, type: "step", text: `proof: ${showCheck(check)} ${doing}` });
    const copy = await this.open();
    const result = { kind: "verify", name: check };
    if (this.failedSetup)
      return { ...result, ...this.failedSetup, summary: `had a --setup that ${this.failedSetup.summary}` };
    await copy.show(overlay);

    const { site } = copy;
    const reports = this.tried.round?.reports?.elsewhere(site.dir);
    const job = { site, ...this.timeLimit(stage, check) };
    const { code, ...outcome } =
      check === HIDDEN_CHECK
        ? await tryHoldouts(checkout, site)
        : await runForResult(checkout, check, `${stored}-${digest(check)}`, job);
    checkout.record({
      type: "trial",
      stage: stored,
      check,
      ok: outcome.ok,
      ms: outcome.ms ?? 0,
      narrow: isNarrow || undefined,
    });
    const { tolerated = 0, failures } = reports?.after(check, { code, log: outcome.log }) ?? {};
    const ok = outcome.ok || (tolerated > 0 && failedInOrder(code));
    return { ...result, ...outcome, ok, failures, isWhole: !!failures && !reports?.notWhole };
  }

  private timeLimit(stage: Stage, check: string): { timeoutMs?: number } {
    const runs = [...(this.tried.round?.results ?? []), ...this.results.values()];
    const times = runs.filter(({ name, ok }) => name === check && ok).map(({ ms = 0 }) => ms);
    if (!times.length || !/^(emptied|broken)|Exit$/.test(stage)) return {};
    const usual =
      milliseconds(this.checkout.settings.verify_timeout ?? DEFAULTS.verifyTimeout) || Number.POSITIVE_INFINITY;
    return { timeoutMs: Math.min(usual, Math.max(LEAST_PATIENCE_MS, PATIENCE * Math.max(...times))) };
  }

  private async overlayFor(stage: Stage, { emptied, overlay }: Variant): Promise<Overlay> {
    const { change, overlays, outside } = this.tried;
    if (emptied)
      return emptiedIn(
        stage === "emptiedOldTests" ? overlays.oldTestsOnly : new Map(),
        change,
        emptied,
        stage !== "emptiedInVain",
      );
    if (stage === "commit") return commitOverlay(this.checkout, this.repo, this.uncommitted, outside?.base ?? "");
    if (stage === "brokenChange") return brokenChangeFor(change);
    if (stage === "brokenCode") return brokenCodeFor(change, await this.paths(), overlays.oldTestsOnly);
    return stage in overlays ? overlays[stage as keyof Overlays] : (overlay ?? new Map());
  }

  private async open(): Promise<ProjectCopy> {
    if (this.copy) return this.copy;
    const { checkout, repo } = this;
    const { state } = this.tried;
    const copy = new ProjectCopy(checkout, repo, state.tree);
    await copy.open(
      [...state.leftOut.unstorable, ...state.leftOut.withheld].map(toText),
      this.uncommitted.map(({ path }) => toText(path)),
    );
    const { setup } = checkout.settings;
    if (setup) {
      const listing = await gitList(repo, ["ls-tree", "-r", "-z", state.tree]);
      const manifests = listing.filter((entry) => isManifest(entry.slice(entry.indexOf("\t") + 1)));
      const run = (site: Site) => runForResult(checkout, setup, "setup-copy", { site });
      const result = await copy.setUp(digest(setup + manifests.join()), run);
      if (result?.ok === false) this.failedSetup = result;
    }
    this.copy = copy;
    return copy;
  }
}
