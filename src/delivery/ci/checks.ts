// What the checks of one commit come to.

import * as z from "zod/mini";
import { firstFew, oneLine, plural } from "../../common/text.ts";
import type { CiVerdict } from "../../state/ci.ts";

const PROGRESS = { id: z.number(), status: z.nullish(z.string()), conclusion: z.nullish(z.string()) };

export const WORKFLOW_RUN = z.object({
  ...PROGRESS,
  name: z.nullish(z.string()),
  workflow_id: z.optional(z.number()),
  event: z.optional(z.string()),
  check_suite_id: z.optional(z.number()),
});

export const CHECK_RUN = z.object({
  ...PROGRESS,
  name: z.string(),
  html_url: z.nullish(z.string()),
  details_url: z.nullish(z.string()),
  check_suite: z.nullish(z.object({ id: z.number() })),
  app: z.nullish(z.object({ slug: z.optional(z.string()) })),
  output: z.nullish(
    z.object({ title: z.nullish(z.string()), summary: z.nullish(z.string()), text: z.nullish(z.string()) }),
  ),
});

export const STATUS = z.object({
  context: z.string(),
  state: z.string(),
  description: z.nullish(z.string()),
  target_url: z.nullish(z.string()),
});

/** As GitHub lists them. Statuses are the latest of each name already. */
export interface Listed {
  workflows: z.infer<typeof WORKFLOW_RUN>[];
  jobs: z.infer<typeof CHECK_RUN>[];
  statuses: z.infer<typeof STATUS>[];
}

export interface Check {
  name: string;
  /** "undecided": it gives no result unless a person steps in. */
  state: "passed" | "skipped" | "failed" | "pending" | "undecided";
  /** Why it is undecided. */
  why?: string;
  /** A job of GitHub Actions, which has a log. */
  jobId?: number;
  /** What it says of itself. */
  text?: string;
  url?: string;
}

const CONCLUSIONS: Record<string, Pick<Check, "state" | "why">> = {
  success: { state: "passed" },
  neutral: { state: "skipped" },
  skipped: { state: "skipped" },
  failure: { state: "failed" },
  error: { state: "failed" },
  timed_out: { state: "failed" },
  pending: { state: "pending" },
  cancelled: { state: "undecided", why: "was cancelled" },
  action_required: { state: "undecided", why: "awaits approval" },
  startup_failure: { state: "undecided", why: "could not start" },
};

/** The latest of each. `ownRun` is the workflow run that Ralph itself is in. */
export function checksFrom({ workflows, jobs, statuses }: Listed, ownRun?: string): Check[] {
  const workflowOf = (job: Listed["jobs"][number]) =>
    workflows.find(({ check_suite_id }) => check_suite_id !== undefined && check_suite_id === job.check_suite?.id);
  const keyOf = ({ workflow_id, name, event }: Listed["workflows"][number]) => `${workflow_id ?? name} ${event}`;
  const current = latestBy(workflows, keyOf).filter(({ id }) => String(id) !== ownRun);
  const isCurrent = (job: Listed["jobs"][number]) => {
    const workflow = workflowOf(job);
    if (ownRun && `${job.html_url} ${job.details_url}`.includes(`/actions/runs/${ownRun}/`)) return false;
    return !workflow || current.includes(workflow);
  };
  const ofJobs = latestBy(jobs.filter(isCurrent), (job) => `${workflowOf(job)?.id ?? job.app?.slug} ${job.name}`);
  // A workflow lists a job only once the jobs that it needs are done, and none if its file is broken.
  const ofWorkflows = current.flatMap((workflow): Check[] => {
    const own = ofJobs.filter((job) => workflowOf(job) === workflow).map(stateOf);
    const { state, why } = stateOf(workflow);
    const name = workflow.name ?? "a workflow";
    if (own.some((job) => job.state === state) || (own.length && workflow.status === "completed")) return [];
    return [state === "failed" ? { name, state: "undecided", why: "could not start" } : { name, state, why }];
  });
  return [
    ...ofJobs.map((job) => ({
      name: job.name,
      ...stateOf(job),
      jobId: (job.app?.slug ?? "github-actions") === "github-actions" ? job.id : undefined,
      text: [job.output?.title, job.output?.summary, job.output?.text].filter(Boolean).join("\n"),
      url: job.details_url ?? job.html_url ?? undefined,
    })),
    ...ofWorkflows,
    ...statuses.map(({ context, state, description, target_url }) => ({
      name: context,
      ...stateOf({ status: "completed", conclusion: state }),
      text: description ?? "",
      url: target_url ?? undefined,
    })),
  ];
}

function latestBy<T extends { id: number }>(items: T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.toSorted((a, b) => a.id - b.id).map((item) => [keyOf(item), item])).values()];
}

/** What we do not know is never a pass. */
function stateOf({
  status,
  conclusion,
}: {
  status?: string | null;
  conclusion?: string | null;
}): Pick<Check, "state" | "why"> {
  if (status === "waiting" || status === "action_required") return { state: "undecided", why: "awaits approval" };
  if (status !== "completed") return { state: "pending" };
  const known = Object.entries(CONCLUSIONS).find(([name]) => name === conclusion)?.[1];
  return known ?? { state: "undecided", why: `ended as ${conclusion}` };
}

export function withState(checks: Check[], state: Check["state"]): Check[] {
  return checks.filter((check) => check.state === state);
}

export function namesOf(checks: Check[], most = 5): string {
  return firstFew([...new Set(checks.map(({ name }) => oneLine(name, 80)))], most).join(", ");
}

/** `redOnBase` are among the failed ones, and `waited` says for how long. */
export function verdictOn(checks: Check[], redOnBase: Check[], waited: string): Pick<CiVerdict, "state" | "summary"> {
  const [failed, pending, passed] = [
    withState(checks, "failed"),
    withState(checks, "pending"),
    withState(checks, "passed"),
  ];
  const ours = failed.filter((check) => !redOnBase.includes(check));
  const undecided = withState(checks, "undecided").map(({ name, why }) => `${oneLine(name, 80)} ${why}`);
  const skipped = withState(checks, "skipped");
  const facts = [
    ours.length > 0 && `${namesOf(ours)} failed`,
    redOnBase.length > 0 && `${namesOf(redOnBase)} failed, as on the base branch`,
    ...firstFew(undecided, 5),
    pending.length > 0 && `${namesOf(pending)} had not finished ${waited}`,
    passed.length > 0 && `${plural(passed.length, "check")} passed`,
    skipped.length > 0 && `${plural(skipped.length, "check was", "checks were")} skipped`,
  ];
  const summary = facts.filter(Boolean).join("; ");
  if (failed.length) return { state: "failed", summary };
  if (undecided.length || pending.length) return { state: "unfinished", summary };
  if (passed.length) return { state: "passed", summary };
  const none = `no check had appeared ${waited}. A workflow may be broken or missing, and a push by GITHUB_TOKEN starts none`;
  return { state: "none", summary: summary || none };
}
