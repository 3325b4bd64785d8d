import { pathFrom } from "../../common/files.ts";
import { KB, LIMITS, MB } from "../../common/limits.ts";
import { digest, firstFew } from "../../common/text.ts";
import { gitList } from "../../git/git.ts";
import { toText } from "../../git/paths.ts";
import type { Repo } from "../../git/repo.ts";
import type { TreeState } from "../../git/snapshot.ts";
import { isManifest, isSource } from "../../project/judge-files.ts";
import type { Checkout } from "../../store/checkout.ts";
import type { Site } from "../../workspace/commands/confine.ts";
import { type CommandResult, failedInOrder, runForResult } from "../../workspace/commands/result.ts";
import { type Overlay, ProjectCopy } from "../../workspace/copies/project-copy.ts";
import type { OutsideChange } from "../../workspace/ownership/outside-git.ts";
import type { SortedChange } from "../judge/sort.ts";
import type { ReportWatch } from "../junit/watch.ts";
import { commitOverlay } from "./commit.ts";
import { brokenCodeFor, type Overlays } from "./overlays.ts";
import type { Trial } from "./trials.ts";
import { type Stage, showCheck } from "./trials.ts";

/** Each with its name in the journal. */
const STAGES: Record<Stage, { stored: string; doing: string }> = {
  replay: { stored: "replay", doing: "on the new code, with the old tests and configuration" },
  oldTestsOnly: { stored: "oldJudge", doing: "on the new code, with none but the old tests" },
  newTestsOnOldCode: { stored: "witness", doing: "on the old code, with the new tests" },
  unaltered: { stored: "unaltered", doing: "with nothing altered, to see that it works there" },
  brokenCode: { stored: "canary", doing: "on broken code, to see that it reads the copy" },
  commit: { stored: "commit", doing: "on the commit itself, without what stays out of it" },
};

/** Runs checks in the disposable checkout, which it opens when the first one needs it. */
export class ChecksInCopy {
  private copy?: ProjectCopy;
  private failedSetup?: CommandResult;
  private brokenCode?: Overlay;
  private readonly unaltered = new Map<string, Trial>();

  constructor(
    private readonly checkout: Checkout,
    private readonly repo: Repo,
    private readonly state: TreeState,
    private readonly change: SortedChange,
    private readonly overlays: Overlays,
    private readonly reports?: ReportWatch,
    private readonly outside: { changes: OutsideChange[]; base: string } = { changes: [], base: "" },
  ) {}

  /** What the user should know if a check fails there. */
  get shortcomings(): string[] {
    const leftOut = firstFew(this.copy?.tooLarge.map((path) => pathFrom(this.repo.top, path)) ?? [], 5);
    const limit = `${LIMITS.ignoredCopy / MB / KB} GB`;
    return leftOut.length ? [`Ignored files are copied up to ${limit}, which left out ${leftOut.join(", ")}`] : [];
  }

  /** What the agent has changed, and the commit will lack. */
  get uncommitted(): OutsideChange[] {
    return this.outside.changes;
  }

  async run(stage: Stage, check: string): Promise<Trial> {
    if (stage !== "unaltered") return this.runOnce(stage, check);
    const trial = this.unaltered.get(check) ?? (await this.runOnce(stage, check));
    this.unaltered.set(check, trial);
    return trial;
  }

  private async runOnce(stage: Stage, check: string): Promise<Trial> {
    const { checkout } = this;
    checkout.notice(`Proof: running ${showCheck(check)} in a copy, ${STAGES[stage].doing}`);
    const copy = await this.open();
    const result = { kind: "verify", name: check };
    if (this.failedSetup)
      return { ...result, ...this.failedSetup, summary: `had a --setup that ${this.failedSetup.summary}` };
    await copy.show(await this.overlayFor(stage));

    const { site } = copy;
    const reports = this.reports?.elsewhere(site.dir);
    const { code, ...outcome } = await runForResult(checkout, check, `${STAGES[stage].stored}-${digest(check)}`, {
      site,
    });
    checkout.record({ type: "trial", stage: STAGES[stage].stored, check, ok: outcome.ok, ms: outcome.ms ?? 0 });
    const { tolerated = 0, failures } = reports?.after(check, { code, log: outcome.log }) ?? {};
    const ok = outcome.ok || (tolerated > 0 && failedInOrder(code));
    return { ...result, ...outcome, ok, failures, isWhole: !!failures && !reports?.notWhole };
  }

  /** A new project has none to break. */
  async hasCode(): Promise<boolean> {
    const brokenCode = await this.overlayFor("brokenCode");
    return [...(brokenCode?.keys() ?? [])].some(isSource);
  }

  private async overlayFor(stage: Stage): Promise<Overlay | undefined> {
    if (stage === "unaltered") return undefined;
    if (stage === "commit") return commitOverlay(this.checkout, this.repo, this.outside.changes, this.outside.base);
    if (stage !== "brokenCode") return this.overlays[stage];
    this.brokenCode ??= brokenCodeFor(this.change, await this.paths(), this.overlays.oldTestsOnly);
    return this.brokenCode;
  }

  private async open(): Promise<ProjectCopy> {
    if (this.copy) return this.copy;
    const { checkout, repo, state } = this;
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

  private paths(): Promise<string[]> {
    return gitList(this.repo, ["ls-tree", "-r", "-z", "--name-only", this.state.tree]);
  }
}
