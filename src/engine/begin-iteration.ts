import type { Permissions } from "../agents/allowed.ts";
import { showPermissions } from "../agents/allowed.ts";
import { permissionsIn } from "../agents/permissions.ts";
import { writeAtomic } from "../common/files.ts";
import { withEditedState } from "../gates/edits.ts";
import { capOf, limitReached, nextIteration } from "../rules/budget.ts";
import { stalled } from "../rules/endings.ts";
import { nextPrompt } from "../rules/footer.ts";
import { type Ending, isEnding, type Snapshot } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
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
export function sentPath(checkout: Checkout): string {
  return checkout.path("prompt.txt");
}

/** Begins the next iteration, unless a limit, a stall or the driver's own `veto` forbids it. */
export async function advance(checkout: Checkout, veto?: Ending): Promise<Instructions | Ending> {
  const forbidden = () =>
    limitReached(checkout.run, checkout.lane, Date.now()) ?? stalled(checkout.run, checkout.lane) ?? veto;
  const work = await loadWork(checkout.settings);
  const now = await work.next(checkout, forbidden);
  if (isEnding(now)) return now;
  // A repeated iteration is measured from where it first began.
  const before = checkout.lane.open && checkout.lane.before.fingerprint ? checkout.lane.before : now;
  checkout.signal.throwIfAborted();
  // An edit may have lowered a limit.
  return withEditedState(checkout, (state) => forbidden() ?? beginIteration(checkout, work, state, before));
}

function beginIteration(checkout: Checkout, work: Work, state: State, before: Snapshot): Instructions {
  const iteration = nextIteration(checkout.run, checkout.lane);
  const assignment = work.assignment(checkout);
  const task = currentTask(checkout, state.prompt) || (work.defaultTask ?? "");
  const isLimited = checkout.loop.driver.startsAgents && !checkout.settings.yolo;
  const permissions = isLimited
    ? permissionsIn(checkout.dir, checkout.path(), checkout.settings, assignment.checks)
    : undefined;
  const prompt = nextPrompt(
    task,
    checkout.run,
    checkout.lane,
    iteration,
    assignment,
    permissions && showPermissions(permissions),
  );
  writeAtomic(sentPath(checkout), prompt, { durable: false });
  checkout.loop.undoSteps = undefined;
  checkout.record({
    type: "iteration-started",
    iteration,
    cap: capOf(checkout.run),
    story: checkout.lane.story?.id,
    before: { mark: before.fingerprint, tree: before.tree },
  });
  saveState(checkout.loop, state, { iteration: checkout.run.iteration });
  return { prompt, permissions };
}
