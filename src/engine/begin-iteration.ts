import type { Permissions } from "../agents/allowed.ts";
import { showPermissions } from "../agents/allowed.ts";
import { writeAtomic } from "../common/files.ts";
import { withEditedState } from "../gates/edits.ts";
import { capOf, limitReached, nextIteration } from "../rules/budget.ts";
import { stalled } from "../rules/endings.ts";
import { nextPrompt } from "../rules/footer.ts";
import { type Ending, isEnding } from "../state/events.ts";
import type { Checkout } from "../store/checkout.ts";
import { saveState } from "../store/state-file.ts";
import type { State } from "../store/state-format.ts";
import { handConflictOver } from "../work/follow-up.ts";
import { currentTask } from "../work/task-text.ts";
import type { NextIteration } from "../work/work.ts";
import { loadWork } from "./load.ts";

/** What the agent is given for one iteration. */
export interface Instructions {
  prompt: string;
  /** Where we set them. */
  permissions?: Permissions;
  /** The agent is only sent back to the iteration that it is in. */
  isSameIteration?: boolean;
}

/** What a driver adds. */
export interface DriverTerms {
  /** The driver's own reason to begin no iteration. */
  veto?: Ending;
  /** What the agent may run, given the iteration's own checks. */
  permissionsFor?(checks: string[]): Permissions | undefined;
  /** Called once it is sure that the iteration begins. */
  beforePrompt?(): void;
  /** Which agent has the work, where that can change. */
  agent?(): string | undefined;
}

/** What the agent of the current iteration was sent. */
export function sentPath(checkout: Checkout): string {
  return checkout.path("prompt.txt");
}

/** Begins the next iteration, unless a limit, a stall or the driver forbids it. */
export async function beginIteration(checkout: Checkout, terms: DriverTerms = {}): Promise<Instructions | Ending> {
  const forbidden = () =>
    limitReached(checkout.run, checkout.lane, Date.now()) ?? stalled(checkout.run, checkout.lane) ?? terms.veto;
  const work = await loadWork(checkout.settings);
  const next = await work.next(checkout, forbidden);
  if (isEnding(next)) return next;
  await handConflictOver(checkout);
  checkout.signal.throwIfAborted();
  // An edit may have lowered a limit.
  return withEditedState(checkout, (state) => forbidden() ?? instruct(checkout, next, state, terms));
}

function instruct(
  checkout: Checkout,
  next: NextIteration,
  state: State,
  { permissionsFor, beforePrompt, agent }: DriverTerms,
): Instructions {
  beforePrompt?.();
  const { loop, lane } = checkout;
  const iteration = nextIteration(loop.run, lane);
  // A repeated iteration is measured from where it first began.
  const before = lane.open && lane.before.fingerprint ? lane.before : next.files;
  const usersPrompt = currentTask(checkout, state.prompt);
  const assignment = next.assignment?.(!!usersPrompt) ?? { checks: [] };
  const task = usersPrompt || (assignment.defaultTask ?? "");
  const permissions = permissionsFor?.(assignment.checks);
  const prompt = nextPrompt(task, loop.run, lane, iteration, assignment, permissions && showPermissions(permissions));
  writeAtomic(sentPath(checkout), prompt, { durable: false });
  loop.undoSteps = undefined;
  checkout.record({
    type: "iteration-started",
    iteration,
    cap: capOf(loop.run),
    story: lane.story?.id,
    agent: agent?.(),
    before: { mark: before.fingerprint, tree: before.tree },
  });
  saveState(loop, state, { iteration: loop.run.iteration });
  return { prompt, permissions };
}
