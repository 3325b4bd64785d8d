import type { Permissions } from "../agents/allowed.ts";
import { showPermissions } from "../agents/allowed.ts";
import { permissionsIn } from "../agents/permissions.ts";
import { writeAtomic } from "../common/files.ts";
import { withEditedState } from "../gates/edits.ts";
import { capOf, limitReached, nextIteration } from "../rules/budget.ts";
import { stalled } from "../rules/endings.ts";
import { nextPrompt } from "../rules/footer.ts";
import { type Ending, isEnding, type Snapshot } from "../state/events.ts";
import type { Loop } from "../store/loop.ts";
import { saveState } from "../store/state-file.ts";
import type { State } from "../store/state-format.ts";
import { currentTask } from "../work/task-text.ts";
import type { Work } from "../work/work.ts";
import { loadWork } from "./load.ts";

/** What the agent is given for one iteration. */
export interface Instructions {
  prompt: string;
  /** Where we set them. */
  permissions?: Permissions;
}

/** What the agent of the current iteration was sent. */
export function sentPath(loop: Loop): string {
  return loop.path("prompt.txt");
}

/** Begins the next iteration, unless a limit, a stall or the driver's own `veto` forbids it. */
export async function advance(loop: Loop, veto?: Ending): Promise<Instructions | Ending> {
  const forbidden = () => limitReached(loop.run, loop.lane, Date.now()) ?? stalled(loop.run, loop.lane) ?? veto;
  const work = await loadWork(loop.settings);
  const now = await work.next(loop, forbidden);
  if (isEnding(now)) return now;
  // A repeated iteration is measured from where it first began.
  const before = loop.lane.open && loop.lane.before.fingerprint ? loop.lane.before : now;
  loop.signal.throwIfAborted();
  // An edit may have lowered a limit.
  return withEditedState(loop, (state) => forbidden() ?? beginIteration(loop, work, state, before));
}

function beginIteration(loop: Loop, work: Work, state: State, before: Snapshot): Instructions {
  const iteration = nextIteration(loop.run, loop.lane);
  const assignment = work.assignment(loop);
  const task = currentTask(loop, state.prompt) || (work.defaultTask ?? "");
  const isLimited = loop.driver.startsAgents && !loop.settings.yolo;
  const permissions = isLimited ? permissionsIn(loop.dir, loop.path(), loop.settings, assignment.checks) : undefined;
  const prompt = nextPrompt(
    task,
    loop.run,
    loop.lane,
    iteration,
    assignment,
    permissions && showPermissions(permissions),
  );
  writeAtomic(sentPath(loop), prompt, { durable: false });
  loop.main.undoSteps = undefined;
  loop.record({
    type: "iteration-started",
    iteration,
    cap: capOf(loop.run),
    story: loop.lane.story?.id,
    before: { mark: before.fingerprint, tree: before.tree },
  });
  saveState(loop, state, { iteration: loop.run.iteration });
  return { prompt, permissions };
}
