import { join } from "node:path";
import { InputError } from "../common/errors.ts";
import { readIfThere, remove, writeAtomic } from "../common/files.ts";
import { requirePublishable } from "../delivery/finish.ts";
import { validateGates } from "../gates/load.ts";
import { isTracked } from "../git/git.ts";
import { FLAG_ONLY_KEYS, type Flags, flagOf, pick, SETTING_KEYS, type Settings } from "../options/table.ts";
import { renewLimits } from "../rules/budget.ts";
import { compareSettings } from "../rules/edits.ts";
import { canGoOn } from "../rules/endings.ts";
import { type Driver, keepsStateFile } from "../state/events.ts";
import { baseCommitOf, branchOf, type Run } from "../state/run.ts";
import { freeFileName, pointSessionAt } from "../store/create.ts";
import { editedSettings, loosenedBy } from "../store/edits.ts";
import { excludeFromGit } from "../store/exclude.ts";
import { lastSignOfLife } from "../store/heartbeat.ts";
import type { Loop } from "../store/loop.ts";
import { MAIN_FILE } from "../store/places.ts";
import { isDriven, requireWorkTree, unrecordedEnding } from "../store/runs.ts";
import { copyPath, keepCopy, markerPath, ownState, placeMarker, removeState, saveState } from "../store/state-file.ts";
import { editState, parseState, type State } from "../store/state-format.ts";
import { showEnded } from "../workspace/commands/leftovers.ts";
import { stopWork, sweepLeftovers } from "./end.ts";
import { finishInterrupted } from "./interrupted.ts";
import { checkFeasible } from "./preview.ts";
import { requireFreeWorkTree } from "./start.ts";
import { agentWarnings, shellWarnings } from "./warnings.ts";

/** Takes a run over, with its counters and spend. `prepareRun` comes next. A person may accept a loosened gate; an agent may not. */
export async function resume(loop: Loop, driver: Driver, flags: Flags, by: "person" | "agent" | "edit"): Promise<void> {
  const given = pick(flags, SETTING_KEYS);
  if (given.allow) given.allow = [...new Set([...(loop.settings.allow ?? []), ...given.allow])];
  // A rollback that was cut short decides whether there is anything to resume.
  if (loop.run.status !== "running" && loop.main.lane.takeback?.result.type === "rolled-back")
    await finishInterrupted(loop);
  requireResumable(loop, driver);
  const proposed = settingsFor(loop, stateOf(loop), given);
  await checkFeasible(proposed, driver.mode);
  const shells = shellWarnings(proposed);
  const [moved] = compareSettings(loop.settings, proposed).filter(({ key }) => key === "worktree" || key === "branch");
  if (moved)
    throw new InputError(
      `${flagOf(moved.key)} is set when a run starts, and cannot change. Leave it out, or start a new run.`,
    );
  await validateGates(loop.main.repo ? loop.main : { dir: loop.home, repo: loop.homeRepo }, proposed, loop.settings);
  const publishing = given.pr
    ? await requirePublishable(loop.home, loop.homeRepo, branchOf(loop.run), baseCommitOf(loop.run))
    : [];
  if (by !== "person") await refuseLoosening(loop, proposed, flags);
  const tracked = await isTracked(loop.homeRepo, join(loop.home, ".claude", MAIN_FILE));
  excludeFromGit(loop.home);

  await loop.locked(() => {
    requireResumable(loop, driver);
    requireFreeWorkTree(loop.home, proposed, loop.run.id);
    const wasRunning = loop.run.status === "running";
    const state = stateOf(loop);
    const edited = settingsFor(loop, state, given);
    const missed =
      unrecordedEnding(loop) ??
      (wasRunning ? { status: "paused" as const, reason: "taken over", late: true } : undefined);
    if (missed) loop.record({ type: "ended", ...missed, left: { time: lastSignOfLife(loop) } });
    const settings = { ...edited, ...(by !== "edit" && renewLimits(loop.run, edited, given)) };
    const { run } = loop;
    const file = ownState(loop) ? run.file : freeFileName(loop.home, run.id, tracked);
    const differences = compareSettings(state.settings, settings).map(({ key }) => [key, settings[key]]);
    const text = editState(state, {
      ...Object.fromEntries(differences),
      active: true,
      session_id: driver.session,
      run_id: run.id,
    });
    if (by !== "edit") loop.undoSteps = [() => loop.locked(() => stopAgain(loop, run, state))];
    keepCopy(loop, text);
    pointSessionAt(loop.store, run.id, driver);
    loop.record({
      type: "resumed",
      ...driver,
      file,
      witnessed: true,
      settings,
      allowance: { ...run.allowance, ...given },
    });
    writeAtomic(loop.statePath, text);
    placeMarker(loop);
    const changes = compareSettings(run.settings, settings).map((change) => change.text);
    if (changes.length) loop.record({ type: "edited", changes, settings });
  });
  const ended = await sweepLeftovers(loop);
  if (ended.length) loop.notice(`Ended an agent that was left over from before: ${showEnded(ended)}`);
  for (const warning of [...publishing, ...shells, ...agentWarnings(loop.settings, driver.mode)]) loop.notice(warning);
}

/** Leaves a run as it was before a resume that has been refused. */
function stopAgain(loop: Loop, before: Run, state: State): void {
  const { mode, session, owner, settings, allowance, status, reason, limit } = before;
  loop.record({ type: "resumed", mode, session, owner, file: loop.run.file, settings, allowance });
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

function requireResumable(loop: Loop, driver: Driver): void {
  const { id, session, owner } = loop.run;
  requireWorkTree(loop);
  if (!canGoOn(loop.run))
    throw new InputError(`Run ${id} is completed, so there is nothing to resume. Start a new loop.`);
  const busy =
    isDriven(loop) && !!owner && session !== driver.session && (loop.driver.staysAlive || !unrecordedEnding(loop));
  if (busy)
    throw new InputError(
      `Run ${id} is already running (process ${owner.pid}). To take it over, first type: ralph pause --run ${id}`,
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

async function refuseLoosening(loop: Loop, settings: Settings, flags: Flags): Promise<void> {
  const work = (await stopWork(loop)).loosened;
  const flagOnly = compareSettings(loop.settings, settings).find(({ key }) => FLAG_ONLY_KEYS.includes(key))?.text;
  const change = loosenedBy(loop, settings) ?? work ?? flagOnly ?? (flags.new_baseline ? "a new baseline" : undefined);
  if (change)
    throw new InputError(
      `Only a person can accept this change: ${change}. Type /ralph-resume, or ralph resume in a terminal of your own, not an agent's shell.`,
    );
}
