import { workersOf } from "../agents/roster.ts";
import { InputError } from "../common/errors.ts";
import { checkSize } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import { milliseconds } from "../common/units.ts";
import { planWorktree, type WorktreePlan } from "../delivery/branch.ts";
import type { Place } from "../gates/gate.ts";
import { validateGates } from "../gates/load.ts";
import { branchExists, currentBranch } from "../git/history.ts";
import { findRepo, type Repo } from "../git/repo.ts";
import { dirtyPaths } from "../git/status.ts";
import { DEFAULTS } from "../options/defaults.ts";
import { gatesIn } from "../options/gates.ts";
import { type Flags, pick, SETTING_KEYS, type Settings } from "../options/table.ts";
import { requireSandbox } from "../process/sandbox.ts";
import { oldGitProblem, versionOf } from "../process/version.ts";
import { gitTimeout } from "../rules/budget.ts";
import { DRIVERS } from "../rules/drivers.ts";
import { checkSettings } from "../rules/validate.ts";
import type { Mode } from "../state/events.ts";
import { projectDefaults } from "../store/settings.ts";
import { parseState, renderState } from "../store/state-format.ts";
import { readPromptFile } from "../work/task-text.ts";
import type { Preview } from "../work/work.ts";
import { loadWork, requirePublishable } from "./load.ts";
import { agentWarnings, shellWarnings, ungatedWarning } from "./warnings.ts";

const RUNS_IN_COPY =
  "To prove the work, the checks will also run in a copy of the project, on older code. If they touch something shared, such as a database, add --proof off.";

const LEFT_OUT = "The worktree begins from the last commit, so your uncommitted work is left out of it.";

export interface Request {
  dir: string;
  mode: Mode;
  prompt: string;
  flags: Flags;
  /** In place of .claude/ralph.yaml. */
  defaults?: Settings;
  /** The model of the session, if known. */
  model?: string;
}

export interface Prepared {
  dir: string;
  repo?: Repo;
  prompt: string;
  settings: Settings;
  preview: Preview;
  worktree?: WorktreePlan;
  /** What it is about, in a line. */
  about: string;
  notices: string[];
}

/** Works out what a new loop would be, and refuses bad input. It changes nothing. */
export async function prepare({
  dir,
  mode,
  prompt,
  flags,
  defaults = projectDefaults(dir),
  model,
}: Request): Promise<Prepared> {
  const { inherited, notices } = inherit({ mode, prompt, flags }, defaults);
  const given = { ...inherited, ...pick(flags, SETTING_KEYS) };
  const work = await loadWork(given);
  const settings: Settings = {
    stall_limit: DEFAULTS.stall,
    proof: DEFAULTS.proof,
    ...work.defaults(dir, given, prompt),
    ...given,
  };
  if (!prompt.trim() && !settings.prompt_file && !work.defaultTask) {
    throw new InputError(
      `There is no prompt. Type, for example: ${DRIVERS[mode].commands.start} "Build a todo API" --completion-promise DONE --max-iterations 20`,
    );
  }
  checkSize("The prompt", Buffer.byteLength(prompt), LIMITS.prompt);
  // Settings too large for a state file are refused now, not at the first boundary.
  parseState(renderState({ ...settings, run_id: "new" }, prompt), "the state file");
  if (settings.prompt_file) readPromptFile(dir, settings.prompt_file);
  await checkFeasible(settings, mode);
  const oldGit = findRepo(dir) && oldGitProblem(await versionOf("git", dir));
  if (oldGit) throw new InputError(oldGit);
  const repo = repoWithinLimits(dir, settings);
  await validateGates({ dir, repo }, settings);
  const preview = await work.preview({ dir, repo }, settings, mode, flags);
  const fromFile = settings.prompt_file && !settings.prd ? readPromptFile(dir, settings.prompt_file) : "";
  const about = preview.about || prompt || (settings.worktree ? headlineOf(fromFile) : "");
  const named = settings.branch ?? preview.branch ?? "";
  const worktree = settings.worktree ? await planWorktree(repo, named, about || (settings.prd ?? "")) : undefined;
  if (worktree && (await dirtyPaths(worktree.repo)).length) notices.push(LEFT_OUT);
  if (settings.pr) {
    const branch = await futureBranch(repo, settings, worktree?.branch ?? preview.branch);
    const isContinued = repo && branch && !worktree && !flags.restart && (await branchExists(repo, branch));
    notices.push(...(await requirePublishable(dir, repo, branch, worktree?.base ?? (isContinued ? branch : "HEAD"))));
  }

  return {
    dir,
    repo,
    prompt,
    settings,
    preview,
    worktree,
    about,
    notices: [
      ...notices,
      ...gateNotices({ dir, repo }, settings, preview.checks),
      ...(preview.notices ?? []),
      ...shellWarnings(settings, preview.checks),
      ...agentWarnings(settings, mode, preview.checks, model),
    ],
  };
}

/** The project's defaults, less those that the flags replace or that this driver cannot keep. */
function inherit(
  { mode, prompt, flags }: Omit<Request, "dir">,
  defaults: Settings,
): { inherited: Settings; notices: string[] } {
  const driver = DRIVERS[mode];
  const inherited = pick(defaults, driver.keys);
  const notices: string[] = [];
  if (prompt.trim()) delete inherited.prompt_file;
  if (flags.worktree === false) delete inherited.branch;
  if (flags.lower_score) delete inherited.raise_score;
  if (flags.raise_score) delete inherited.lower_score;
  if (flags.agent) delete inherited.agent_command;
  const isItsCheck = (check: string) => !!inherited.verify?.includes(check) || /junit|\.xml/i.test(check);
  if (inherited.junit && inherited.verify && flags.verify && !flags.junit && !flags.verify.some(isItsCheck)) {
    notices.push("junit in .claude/ralph.yaml goes with its own verify, so it is left out. To keep it, add --junit.");
    delete inherited.junit;
    delete inherited.known_failures;
  }
  if (!driver.knowsCost && inherited.max_cost) {
    notices.push(
      "max_cost in .claude/ralph.yaml does not hold in a session, where no cost is reported. Use --max-tokens.",
    );
    delete inherited.max_cost;
  }
  return { inherited, notices };
}

/** What will check the work, and what cannot. */
function gateNotices({ dir, repo }: Place, settings: Settings, checks: string[]): string[] {
  const gates = gatesIn({ ...settings, verify: [...(settings.verify ?? []), ...checks] });
  return [
    !repo &&
      "This folder has no git, so there are no checkpoints, diffs or rollback. To have them, type git init before you start.",
    !gates.length && ungatedWarning(dir),
    gates.includes("proof") &&
      (repo ? RUNS_IN_COPY : "With no git the checks cannot be run on older code, so an edited test is a doubt."),
  ].filter((notice) => typeof notice === "string");
}

function headlineOf(text: string): string {
  return /^[#\s]*(\S.*)/.exec(text)?.[1] ?? "";
}

/** A plan that names no branch works on the current one, or is given one. */
async function futureBranch(repo: Repo | undefined, { prd }: Settings, named?: string): Promise<string | undefined> {
  return named ?? (repo && prd ? ((await currentBranch(repo)) ?? "a new branch") : undefined);
}

function repoWithinLimits(dir: string, settings: Settings): Repo | undefined {
  const repo = findRepo(dir);
  const timeoutMs = () => gitTimeout(settings, milliseconds(settings.max_time) || Number.POSITIVE_INFINITY);
  return repo && { ...repo, limits: { timeoutMs, onHang: (problem) => new InputError(problem) } };
}

/** Checks that hold for a resumed run too. */
export async function checkFeasible(settings: Settings, mode: Mode): Promise<void> {
  checkSettings(settings, mode);
  if (!DRIVERS[mode].startsAgents) return;
  const silent = settings.max_cost ? workersOf(settings).find((agent) => !agent.adapter?.reportsCost) : undefined;
  if (silent) {
    throw new InputError(
      `--max-cost cannot hold, since ${silent.adapter ? silent.name : "--agent-command"} reports no cost. Use --max-time${silent.adapter ? " or --max-tokens" : ""}.`,
    );
  }
  if (settings.sandbox) await requireSandbox();
}
