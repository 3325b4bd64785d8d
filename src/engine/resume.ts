import { join } from "node:path";
import { InputError } from "../common/errors.ts";
import { readIfThere, remove, writeAtomic } from "../common/files.ts";
import { requireBranchFree } from "../delivery/branch.ts";
import { requirePublishable } from "../delivery/finish.ts";
import { validateGates } from "../gates/load.ts";
import { isTracked } from "../git/git.ts";
import {
  FLAG_ONLY_KEYS,
  type Flags,
  flagOf,
  pick,
  SETTING_KEYS,
  type Settings,
  withImplied,
} from "../options/table.ts";
import { quote } from "../process/shell.ts";
import { freshLimits, renewLimits } from "../rules/budget.ts";
import { compareSettings } from "../rules/edits.ts";
import type { Resumer } from "../state/events.ts";
import { type Driver, Halt, keepsStateFile } from "../state/events.ts";
import type { Words } from "../state/follow-up.ts";
import { baseCommitOf, branchOf, type Run } from "../state/run.ts";
import { freeFileName, pointSessionAt } from "../store/create.ts";
import { editedSettings, loosenedBy } from "../store/edits.ts";
import { excludeFromGit } from "../store/exclude.ts";
import { lastActiveAt, lastSignOfLife } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { MAIN_FILE } from "../store/places.ts";
import { isAwaitingCi, isDriven, requireWorkTree, unrecordedEnding } from "../store/runs.ts";
import { copyPath, keepCopy, markerPath, ownState, placeMarker, removeState, saveState } from "../store/state-file.ts";
import { editState, parseState, type State } from "../store/state-format.ts";
import { tell } from "../store/told.ts";
import { showEnded } from "../workspace/commands/leftovers.ts";
import { stopWork, sweepLeftovers } from "./end.ts";
import { finishInterrupted } from "./interrupted.ts";
import { checkFeasible } from "./preview.ts";
import type { Occasion } from "./reopen.ts";
import { reopeningOf, requirePerson } from "./reopen.ts";
import { requireFreeWorkTree } from "./start.ts";
import { agentWarnings, shellWarnings } from "./warnings.ts";

/** Takes a run over, with its counters and spend. `prepareRun` comes next. A person may accept a loosened gate; an agent may not. */
export async function resume(loop: Loop, driver: Driver, flags: Flags, occasion: Occasion): Promise<void> {
  const { by, words } = occasion;
  const given = pick(withImplied(flags), SETTING_KEYS);
  if (given.allow) given.allow = [...new Set([...(loop.settings.allow ?? []), ...given.allow])];
  // A rollback that was cut short decides whether there is anything to resume.
  if (loop.run.status !== "running" && loop.main.lane.takeback?.result.type === "rolled-back")
    await finishInterrupted(loop);
  requireResumable(loop, driver, by);
  const proposed = settingsFor(loop, stateOf(loop), given);
  const opensAgain = !!reopeningOf(loop.run, proposed, occasion, driver.mode);
  // More work belongs in the pull request that the run has.
  if (opensAgain && loop.run.pullRequest) given.pr ??= true;
  await checkFeasible(proposed, driver, inTerminal(loop.run, words));
  const shells = shellWarnings(proposed);
  const [moved] = compareSettings(loop.settings, proposed).filter(({ key }) => key === "worktree" || key === "branch");
  if (moved)
    throw new InputError(
      `${flagOf(moved.key)} is set when a run starts, and cannot change. Leave it out, or start a new run.`,
    );
  await validateGates(loop.main.repo ? loop.main : { dir: loop.home, repo: loop.homeRepo }, proposed, loop.settings);
  if (opensAgain) await requireBranchFree(loop);
  const publishing =
    given.pr && !loop.run.pullRequest
      ? await requirePublishable(loop.home, loop.homeRepo, branchOf(loop.run), baseCommitOf(loop.run))
      : [];
  if (by === "agent" || by === "edit") await refuseLoosening(loop, proposed, flags, by);
  const tracked = await isTracked(loop.homeRepo, join(loop.home, ".claude", MAIN_FILE));
  excludeFromGit(loop.home);

  await loop.locked(() => {
    requireResumable(loop, driver, by);
    const reopening = reopeningOf(loop.run, proposed, occasion, driver.mode);
    requireFreeWorkTree(loop.home, proposed, loop.run.id);
    const wasRunning = loop.run.status === "running";
    const state = stateOf(loop);
    const edited = settingsFor(loop, state, given);
    const missed =
      unrecordedEnding(loop) ??
      (wasRunning ? { status: "paused" as const, reason: "taken over", late: true } : undefined);
    if (missed)
      loop.record({ type: "ended", ...missed, lastActive: lastActiveAt(loop), left: { time: lastSignOfLife(loop) } });
    const settings = { ...edited, ...limitsFor(loop.run, edited, given, by, !!reopening) };
    const { run } = loop;
    const file = ownState(loop) ? run.file : freeFileName(loop.home, run.id, tracked);
    const differences = compareSettings(state.settings, settings).map(({ key }) => [key, settings[key]]);
    const text = editState(state, {
      ...Object.fromEntries(differences),
      active: true,
      session_id: driver.session,
      run_id: run.id,
    });
    // A follow-up that cannot begin is kept, in a paused run.
    if (by !== "edit" && !reopening) loop.undoSteps = [() => loop.locked(() => stopAgain(loop, run, state))];
    if (words && !reopening) loop.record({ type: "steered", note: words.text, taken: words.taken });
    keepCopy(loop, text);
    pointSessionAt(loop.store, run.id, driver);
    loop.record({
      type: "resumed",
      ...driver,
      file,
      witnessed: true,
      settings,
      allowance: by === "ci" ? run.allowance : { ...run.allowance, ...given },
      by,
      ...reopening,
    });
    writeAtomic(loop.statePath, text);
    placeMarker(loop);
    const changes = compareSettings(run.settings, reopening ? edited : settings).map((change) => change.text);
    if (changes.length && by !== "ci") loop.record({ type: "edited", changes, settings });
  });
  const ended = await sweepLeftovers(loop);
  if (ended.length) loop.notice(`Ended an agent that was left over from before: ${showEnded(ended)}`);
  const warnings = by === "ci" ? [] : [...publishing, ...shells, ...agentWarnings(loop.settings, driver.mode)];
  tell(loop, warnings);
}

/** A run that opens itself again gets iterations for that, and no more time or money than it was given. */
function limitsFor(run: Run, settings: Settings, given: Settings, by: Resumer, opensAgain: boolean): Settings {
  if (by === "edit") return {};
  if (by === "ci") return freshLimits(run, settings, given, ["max_iterations"]);
  return opensAgain ? freshLimits(run, settings, given) : renewLimits(run, settings, given);
}

function inTerminal({ id }: Run, words?: Words): string {
  return `ralph resume --run ${id}${words ? ` ${quote(words.text.replace(/^-/, " -"))}` : ""}`;
}

/** Leaves a run as it was before a resume that has been refused. */
function stopAgain(loop: Loop, before: Run, state: State): void {
  const { mode, session, owner, hasMod, settings, allowance, status, reason, limit } = before;
  loop.record({ type: "resumed", mode, session, owner, hasMod, file: loop.run.file, settings, allowance });
  loop.record({
    type: "ended",
    status: status === "running" ? "paused" : status,
    reason,
    limit,
    left: before.stopPoint,
  });
  saveState(loop, state, { active: false });
  remove(markerPath(loop));
  if (!keepsStateFile(status)) removeState(loop);
}

export function requireResumable(loop: Loop, driver: Driver, by: Resumer): void {
  const { id, session, owner, ci } = loop.run;
  requireWorkTree(loop);
  if (by === "ci" && ci?.ending) throw new Halt(ci.ending);
  const isTaken =
    isDriven(loop) && !!owner && session !== driver.session && (loop.driver.staysAlive || !unrecordedEnding(loop));
  const busy = isTaken ? owner : by !== "ci" && isAwaitingCi(loop) && (ci?.owner ?? owner);
  if (busy)
    throw new InputError(
      `Run ${id} is already running (process ${busy.pid}). To take it over, first type: ralph pause --run ${id}`,
    );
}

/** The state file, or our copy if it is gone. */
function stateOf(loop: Loop): State {
  const found = ownState(loop);
  if (found && !found.state) throw new InputError(`${found.problem} (The last good version is ${copyPath(loop)}.)`);
  return found?.state ?? parseState(readIfThere(copyPath(loop)) ?? "", copyPath(loop));
}

function settingsFor(loop: Loop, state: State, given: Settings): Settings {
  const settings = { ...editedSettings(loop, state), ...given };
  // These belong to the agent that they were given for.
  if (given.agent && given.agent !== (loop.settings.agent ?? "claude"))
    Object.assign(settings, { model: given.model, agent_args: given.agent_args });
  if (given.agent) settings.agent_command = given.agent_command;
  return pick(settings, SETTING_KEYS);
}

async function refuseLoosening(loop: Loop, settings: Settings, flags: Flags, by: Resumer): Promise<void> {
  const work = (await stopWork(loop)).loosened;
  const flagOnly = compareSettings(loop.settings, settings).find(({ key }) => FLAG_ONLY_KEYS.includes(key))?.text;
  const change = loosenedBy(loop, settings) ?? work ?? flagOnly ?? (flags.new_baseline ? "a new baseline" : undefined);
  if (change) requirePerson(by, `accept this change: ${change}`);
}
