import { workersOf } from "../agents/roster.ts";
import { InputError } from "../common/errors.ts";
import { checkSize } from "../common/files.ts";
import { LIMITS } from "../common/limits.ts";
import { milliseconds } from "../common/units.ts";
import type { WorktreePlan } from "../delivery/branch.ts";
import type { Issue } from "../delivery/github/issue.ts";
import { previewDelivery } from "../delivery/preview.ts";
import type { Place } from "../gates/gate.ts";
import { validateGates } from "../gates/load.ts";
import { requireTrusted } from "../git/git.ts";
import { findRepo, type Repo } from "../git/repo.ts";
import { gatesIn } from "../options/gates.ts";
import { type Flags, pick, SETTING_KEYS, type Settings, withImplied } from "../options/table.ts";
import { workKindOf } from "../options/work.ts";
import { requireSandbox } from "../process/sandbox.ts";
import { oldGitProblem, versionOf } from "../process/version.ts";
import { gitTimeout } from "../rules/budget.ts";
import type { Seat } from "../rules/drivers.ts";
import { DRIVERS } from "../rules/drivers.ts";
import { inherit } from "../rules/inherit.ts";
import { checkSettings } from "../rules/validate.ts";
import type { IssueRef } from "../state/events.ts";
import { projectDefaults } from "../store/settings.ts";
import { parseState, renderState } from "../store/state-format.ts";
import type { Notice } from "../store/told.ts";
import { readPromptFile } from "../work/task-text.ts";
import type { Preview } from "../work/work.ts";
import { loadWork } from "./load.ts";
import { agentWarnings, choresNotices, shellWarnings, ungatedWarning, watchingWarnings } from "./warnings.ts";

const RUNS_IN_COPY =
  "To prove the work, the checks will also run in a copy of the project, on older and on altered code. If they touch something shared, such as a database, add --proof off.";

export interface Request extends Seat {
  dir: string;
  prompt: string;
  flags: Flags;
  /** In place of .claude/ralph.yaml. */
  defaults?: Settings;
  /** The model of the session, if known. */
  model?: string;
  /** What the prompt is the address of, or a warning if that could not be read. */
  issue?: Issue | string;
  makesPlan?: boolean;
}

export interface StartPreview {
  dir: string;
  repo?: Repo;
  prompt: string;
  settings: Settings;
  preview: Preview;
  worktree?: WorktreePlan;
  /** What the run is about, in a line. */
  about: string;
  issue?: IssueRef;
  makesPlan?: boolean;
  notices: Notice[];
}

/** Works out what a new loop would be, and refuses bad input. It changes nothing. */
export async function previewStart(request: Request): Promise<StartPreview> {
  const { dir, mode, hasMod, flags, defaults = projectDefaults(dir), model, makesPlan } = request;
  const issue = typeof request.issue === "string" ? undefined : request.issue;
  const prompt = issue?.text ?? request.prompt;
  const { inherited, notices } = inherit({ mode, hasMod, prompt, flags }, defaults);
  const given = { ...inherited, ...pick(withImplied(flags), SETTING_KEYS) };
  const kind = workKindOf(given);
  const settings: Settings = { ...kind.defaults, ...given };
  if (!prompt.trim() && !settings.prompt_file && !kind.hasOwnTask) {
    throw new InputError(
      `There is no prompt. Type, for example: ${DRIVERS[mode].commands.start} "Build a todo API" --completion-promise DONE --max-iterations 20`,
    );
  }
  checkSize("The prompt", Buffer.byteLength(prompt), LIMITS.prompt);
  // Settings too large for a state file are refused now, not after the first iteration.
  parseState(renderState({ ...settings, run_id: "new" }, prompt), "the state file");
  if (settings.prompt_file) readPromptFile(dir, settings.prompt_file);
  await checkFeasible(settings, request);
  const oldGit = findRepo(dir) && oldGitProblem(await versionOf("git", dir));
  if (oldGit) throw new InputError(oldGit);
  const repo = repoWithinLimits(dir, settings);
  if (repo) await requireTrusted(repo);
  await validateGates({ dir, repo }, settings);
  const preview = await (await loadWork(settings)).preview({ dir, repo, prompt, settings, mode, flags });
  Object.assign(settings, { ...preview.found, ...settings });
  const fromFile = settings.worktree && settings.prompt_file ? readPromptFile(dir, settings.prompt_file) : "";
  const about = preview.about || issue?.title || prompt || headlineOf(fromFile);
  const name = issue ? `${issue.number} ${about}` : about;
  const { worktree, notices: delivery } = await previewDelivery({ dir, repo, settings, flags }, name, preview.branch);
  return {
    dir,
    repo,
    prompt,
    settings,
    preview,
    worktree,
    about,
    issue: issue && { url: issue.url, number: issue.number },
    makesPlan,
    notices: [
      ...(typeof request.issue === "string" ? [request.issue] : (issue?.notices ?? [])),
      ...notices,
      ...delivery,
      ...(makesPlan ? [] : gateNotices({ dir, repo }, settings, preview.checks)),
      ...(makesPlan ? [] : watchingWarnings(dir, [...(settings.verify ?? []), ...preview.checks])),
      ...(preview.notices ?? []),
      ...(makesPlan ? [] : choresNotices(dir, settings, mode, preview.checks)),
      ...shellWarnings(settings, preview.checks),
      ...agentWarnings(settings, mode, preview.checks, model),
    ],
  };
}

/** What will check the work, and what cannot. */
function gateNotices({ dir, repo }: Place, settings: Settings, checks: string[]): Notice[] {
  const gates = gatesIn({ ...settings, verify: [...(settings.verify ?? []), ...checks] });
  return [
    !repo &&
      "This folder has no git, so there are no checkpoints, diffs or rollback. To have them, type git init before you start.",
    !gates.length && ungatedWarning(dir),
    gates.includes("proof") &&
      (repo ? RUNS_IN_COPY : "With no git the checks cannot be run on older code, so an edited test is a doubt."),
  ].flatMap((once) => (once ? { once } : []));
}

function headlineOf(text: string): string {
  return /^[#\s]*(\S.*)/.exec(text)?.[1] ?? "";
}

function repoWithinLimits(dir: string, settings: Settings): Repo | undefined {
  const repo = findRepo(dir);
  const timeoutMs = () => gitTimeout(settings, milliseconds(settings.max_time) || Number.POSITIVE_INFINITY);
  return repo && { ...repo, limits: { timeoutMs, onHang: (problem) => new InputError(problem) } };
}

/** Checks that hold for a resumed run too. */
export async function checkFeasible(settings: Settings, seat: Seat, inTerminal?: string): Promise<void> {
  checkSettings(settings, seat, inTerminal);
  if (!DRIVERS[seat.mode].startsAgents) return;
  const silent = settings.max_cost ? workersOf(settings).find((agent) => !agent.adapter?.reportsCost) : undefined;
  if (silent) {
    throw new InputError(
      `--max-cost cannot hold, since ${silent.adapter ? silent.name : "--agent-command"} reports no cost. Use --max-time${silent.adapter ? " or --max-tokens" : ""}.`,
    );
  }
  if (settings.sandbox) await requireSandbox();
}
