import { clip, codeSpan, fenced, oneLine } from "../common/text.ts";
import { demandsOf, GATES, gatesIn } from "../options/gates.ts";
import type { Settings } from "../options/table.ts";
import { workKindOf } from "../options/work.ts";
import { standingAssumptions } from "../state/assumptions.ts";
import type { GateResult } from "../state/events.ts";
import type { Lane } from "../state/lane.ts";
import { showDoubt } from "../state/proof.ts";
import type { Run } from "../state/run.ts";
import { capOf } from "./budget.ts";
import type { Turn } from "./claims.ts";
import { claimsOf } from "./claims.ts";
import { beginsFresh, DRIVERS } from "./drivers.ts";
import { whatWasTried } from "./footer-attempts.ts";
import { trendLines } from "./footer-trend.ts";

const FEEDBACK = 6000;
const MARKED_SHOWN = 10;
const FAILING_NOW = "Failing now:";
const FAILED_BEFORE = "This failed before the loop stopped, and has not been run since:";

/** What one iteration is given besides the task. */
export interface Assignment {
  /** The task, if the user gave none. */
  defaultTask?: string;
  /** The work's part of the footer. */
  text?: string;
  /** How it ends and what is judged, if not by a claim. */
  rules?: string;
  /** The work needs no change, so no new test either. */
  confirmsOnly?: boolean;
  /** Checks besides --verify, which the agent may run. */
  checks: string[];
}

/** The task verbatim, then a short footer. Tags are in code spans, so that quoting the footer claims nothing. */
export function nextPrompt(
  task: string,
  run: Run,
  lane: Lane,
  iteration: number,
  assignment: Assignment,
  permissions?: string,
): string {
  const cap = capOf(run);
  const { last, reply } = lane;
  const fresh = beginsFresh(run);
  const footer = [
    `Ralph loop, iteration ${iteration}${cap ? ` of ${cap}` : ""}.${iteration > 1 ? ` ${earlierWork(run, iteration)}` : ""} Nobody will answer questions: decide, and go on.`,
    "In your last message, put each risk or assumption that the user must know of in `<needs-you>…</needs-you>`.",
    markedEarlier(run),
    lane.wasStopped && resumedLine(run),
    assignment.text,
    ...(assignment.rules ? [assignment.rules] : [howToFinish(run), adviceFor(run.settings, assignment)]),
    toleratedFailures(run),
    permissions,
    "If you cannot go on without a person, end with `<promise>BLOCKED - the reason</promise>` on its own line.",
    ...(lane.briefed ? [] : listFailures("Before any work, this was failing:", Object.values(lane.baseline))),
    lane.idle >= 2 && `The last ${lane.idle} iterations changed nothing. Try a different approach.`,
    run.host.spokenIn === run.session && "What the user has said since the loop began wins over the task above.",
    run.notes.length > 0 &&
      `Notes from the user, newest last. They win over the task:\n${run.notes.map((note) => `- ${note.replaceAll("\n", "\n  ")}`).join("\n")}`,
    ...(fresh ? whatWasTried(run, lane) : []),
    fresh && !DRIVERS[run.mode].startsAgents && run.host.jobs && `Still running in the background: ${run.host.jobs}.`,
    reply?.error && `The previous iteration did not finish: ${reply.error}`,
    ...(last?.feedback ?? []).map((line) => (lane.wasStopped && line === FAILING_NOW ? FAILED_BEFORE : line)),
    ...(lane.wasStopped ? [] : trendLines(run, lane)),
    openDoubts(lane),
  ];
  return `${task}\n\n---\n${footer.filter(Boolean).join("\n\n")}`;
}

function earlierWork({ rollbacks }: Run, iteration: number): string {
  const { from, to = 0 } = rollbacks?.at(-1) ?? {};
  if (from !== iteration - 1 || to >= from) return "Earlier work is in the files: go on from there.";
  return to
    ? `The user has rolled back the work after iteration ${to}: go on from what is in the files.`
    : "The user has rolled back all earlier work: begin again.";
}

function markedEarlier(run: Run): string | undefined {
  const lines = standingAssumptions(run).flatMap(({ number, text }) =>
    number ? `${number}. ${oneLine(text, 200)}` : [],
  );
  if (!lines.length) return undefined;
  const rule =
    "The user will be told these already. If one no longer holds, give its number in `<withdraw>…</withdraw>`:";
  return `${rule}\n${fenced(lines.slice(-MARKED_SHOWN).join("\n"))}`;
}

function resumedLine({ resumedBy }: Run): string {
  const who = resumedBy === "agent" ? "has been resumed" : "a person has been here and resumed it";
  return `The loop had stopped, and ${who}. The files, or what stood in the way, may have changed since.`;
}

/** What the next iteration is told about failed gates. */
export function feedbackOn(results: readonly GateResult[], claimed: boolean): string[] {
  return listFailures(claimed ? "Not accepted as done, because:" : FAILING_NOW, results);
}

export function feedbackOnEnded({ ended }: Turn): string[] {
  const advice =
    "Nothing outlives an iteration, so run a long job in the foreground, with a timeout that is long enough.";
  return ended ? [`The previous agent left this running, and it was ended: ${codeSpan(ended)}. ${advice}`] : [];
}

export function listFailures(heading: string, results: readonly GateResult[]): string[] {
  const failed = results.filter((result) => !result.ok).slice(0, 8);
  const share = FEEDBACK / failed.length;
  const told = failed.map(({ name, summary, detail = "", verbatim, log }) => {
    const body = verbatim ? fenced(clip(detail, share)) : clip(detail, share);
    return [`${name}: ${summary}`, detail && body, log && `Full log: ${log}`].filter(Boolean).join("\n");
  });
  return failed.length ? [heading, ...told] : [];
}

function adviceFor(settings: Settings, { checks, confirmsOnly = false }: Assignment): string {
  const gates = gatesIn({ ...settings, verify: [...(settings.verify ?? []), ...checks] });
  return gates.flatMap((name) => GATES[name].advice?.(confirmsOnly) ?? []).join("\n");
}

/** The last iteration's claim passed but for its doubts, which its feedback puts to the next agent. */
export function isAnsweringDoubts({ asked = [], askedIn, last }: Lane): boolean {
  return asked.some(({ answer }) => answer === undefined) && askedIn === last?.iteration && !!last?.feedback.length;
}

/** A later agent must know of the doubts too. */
function openDoubts(lane: Lane): string | undefined {
  const open = (lane.asked ?? []).filter((doubt) => doubt.answer === undefined).map((doubt) => `- ${showDoubt(doubt)}`);
  if (!open.length || isAnsweringDoubts(lane)) return undefined;
  return `An earlier claim raised these doubts. Fix each, or say why the task needs it when you claim:\n${open.join("\n")}`;
}

function toleratedFailures({ settings, tolerated = [] }: Run): string | undefined {
  if (!settings.known_failures || !tolerated.length) return undefined;
  const tests = tolerated.map((name) => `- ${name}`).join("\n");
  return `These tests failed before you began. They may go on failing, unless the task is to fix them:\n${tests}`;
}

function howToFinish(run: Run): string {
  const { settings } = run;
  const gates = demandsOf(settings);
  const claims = claimsOf(run);
  if (claims === "always") return `The loop ends by itself when ${gates.join(" and ")}.`;
  if (!claims.length) return "This loop has no promise to end it: go on improving the work.";
  const tags = claims.map((promise) => `\`<promise>${promise}</promise>\``).join(" or ");
  const checked = gates.length ? ` That is accepted only if ${gates.join(" and ")}.` : "";
  return `When the ${workKindOf(settings).unit} is truly done, and not before, end your reply with ${tags} on its own line, without the backticks.${checked}`;
}
