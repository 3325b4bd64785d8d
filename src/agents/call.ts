import { symlinkSync } from "node:fs";
import { sep } from "node:path";
import { orUndefined } from "../common/errors.ts";
import { readIfThere, remove, writeAtomic } from "../common/files.ts";
import { MB } from "../common/limits.ts";
import { digest, oneLine, plain } from "../common/text.ts";
import { milliseconds, showDuration } from "../common/units.ts";
import { DEFAULTS } from "../options/defaults.ts";
import type { Settings } from "../options/table.ts";
import { type ShellLine, withWords } from "../process/shell.ts";
import type { Exit } from "../process/spawn.ts";
import { left } from "../rules/budget.ts";
import type { Turn } from "../rules/claims.ts";
import { unfinished } from "../state/lane.ts";
import type { Spend } from "../state/spend.ts";
import type { Checkout } from "../store/checkout.ts";
import type { Loop } from "../store/loop.ts";
import { AGENT_VARIABLE, namesStateFile } from "../store/places.ts";
import { temporaryFolder } from "../workspace/commands/confine.ts";
import { logPath, runJob } from "../workspace/commands/job.ts";
import { showEnded } from "../workspace/commands/leftovers.ts";
import { type AgentCommand, type AgentEvent, type Request, subjectOf } from "./adapter.ts";
import type { Permissions } from "./allowed.ts";
import { allowedCommands, forbiddenCommands } from "./allowed.ts";
import { classify, type Failure } from "./failures.ts";
import { withParts } from "./permissions.ts";
import { eventStream, Reply } from "./reply.ts";
import { resetTime } from "./reset-time.ts";
import { type Agent, labelOf } from "./roster.ts";
import { versionInRun } from "./version.ts";

/** How long an agent may linger after its answer. */
const LINGER_MS = 3000;

export interface Ask {
  prompt: string;
  reviewer?: boolean;
  permissions?: Permissions;
}

/** Runs an agent once. Its spend is journalled as it is reported, so that a crash loses none. */
export async function callAgent(checkout: Checkout, agent: Agent, ask: Ask): Promise<Turn & { failure?: Failure }> {
  const gitDirs = checkout.repo ? [...new Set([checkout.repo.gitDir, checkout.repo.common])] : [];
  const scratch = checkout.settings.wrap ? undefined : temporaryFolder;
  const command = commandOf(agent, checkout.settings, ask, {
    budget: budgetOf(checkout.loop),
    gitDirs,
    folder: checkout.loop.path(),
    scratch,
    version: await versionInRun(checkout, agent),
  });
  const { files = {}, links = {}, usageFile } = typeof command === "string" ? {} : command;
  for (const [path, content] of Object.entries(files)) writeAtomic(path, content, { durable: false });
  for (const { path, check } of ask.permissions?.scripts ?? []) writeAtomic(path, `${check}\n`, { durable: false });
  for (const [path, target] of Object.entries(links)) orUndefined(() => symlinkSync(target, path));

  const reply = new Reply();
  const cut = new AbortController();
  const stop = () => cut.abort();
  let linger: NodeJS.Timeout | undefined;
  let overspent = false;
  let stderr = "";
  const leftRunning: string[] = [];
  const stream = eventStream(agent.adapter, (event) => {
    take(checkout, reply, event, { agent: labelOf(agent), reviewer: ask.reviewer });
    const did = event.type === "tool" ? event.input : event.type === "text" && !agent.adapter && event.text;
    if (!checkout.lane.namedStateFile && did && namesStateFile(did)) checkout.record({ type: "state-file-named" });
    if (event.type === "answered" || !reply.answered) clearTimeout(linger);
    if (event.type === "answered") linger = setTimeout(stop, LINGER_MS);
    // Only between steps, so that a last answer is still heard.
    overspent ||=
      event.type === "tool" && Math.min(left(checkout.run, "max_tokens", 0), left(checkout.run, "max_cost", 0)) <= 0;
    if (overspent) stop();
  });
  const timeout = milliseconds(checkout.settings.timeout ?? DEFAULTS.timeout) || Number.POSITIVE_INFINITY;
  // A review decides whether finished work is done, so the run's time does not cut it short.
  const timeoutMs = Math.max(1, ask.reviewer ? timeout : Math.min(timeout, left(checkout.run, "max_time", Date.now())));
  checkout.signal.addEventListener("abort", stop);
  const exit = await runJob(checkout, command, {
    input: ask.prompt,
    log: logPath(checkout, ask.reviewer ? "reviewer" : "agent"),
    logLimit: 20 * MB,
    isAgent: true,
    home: agent.adapter?.home(),
    env: { [AGENT_VARIABLE]: checkout.run.id },
    signal: cut.signal,
    timeoutMs,
    graceMs: 1500,
    onEnded: (names) => leftRunning.push(...names),
    onOutput(chunk, name) {
      if (name === "stdout") stream.write(chunk);
      else stderr = (stderr + chunk.subarray(-2000)).slice(-2000);
    },
  })
    .then((result) => {
      stream.end();
      if (usageFile) stream.write(takeAsLine(usageFile));
      return result;
    })
    .finally(() => {
      clearTimeout(linger);
      checkout.signal.removeEventListener("abort", stop);
    });
  checkout.signal.throwIfAborted();

  // A command's output is all that we see of what it did.
  const calls = agent.adapter ? [...reply.calls] : reply.text.trim() ? [digest(reply.text)] : [];
  if (reply.abandoned.length && !leftRunning.length)
    checkout.notice(`Ended what the agent left running: ${showEnded(reply.abandoned)}`);
  const ended = reply.abandoned.length ? reply.abandoned : leftRunning;
  const turn = { reply: reply.text, calls, denied: reply.denied, ended: showEnded(ended) };
  if (reply.answered && !reply.error) return turn;
  if (overspent) return { ...turn, error: "it was stopped at the budget" };
  if (exit.timedOut) return { ...turn, error: `it timed out after ${showDuration(timeoutMs)}` };
  const failure = failureOf(agent, reply, exit, plain(stderr).trim());
  const spent =
    failure?.cause === "context" ||
    failure?.cause === "filter" ||
    (failure?.cause === "other" && (reply.heard || !agent.adapter));
  return spent ? { ...turn, error: failure.message } : { ...turn, failure };
}

export function commandOf(
  { name, adapter, model, args }: Agent,
  settings: Settings,
  { reviewer, permissions }: Omit<Ask, "prompt">,
  place: Pick<Request, "budget" | "gitDirs" | "folder" | "scratch" | "version">,
): AgentCommand | ShellLine {
  if (!adapter) return withWords(name, args);
  const { yolo, sandbox } = settings;
  const access = reviewer ? "read" : yolo ? "all" : "edit";
  const allow = permissions ? withParts(allowedCommands(permissions)) : [];
  const deny = permissions ? forbiddenCommands(permissions) : [];
  return adapter.command({ ...place, model, args, access, sandbox, allow, deny });
}

function takeAsLine(path: string): Buffer {
  const json = orUndefined(() => readIfThere(path)) ?? "";
  remove(path);
  return Buffer.from(`${json.replaceAll("\n", "")}\n`);
}

/** Agents that work side by side share what is left. */
function budgetOf({ run }: Loop): number | undefined {
  const dollars = left(run, "max_cost", 0) / Math.max(1, unfinished(run));
  return Number.isFinite(dollars) ? Math.max(0.0001, Number(dollars.toFixed(4))) : undefined;
}

function take(checkout: Checkout, reply: Reply, event: AgentEvent, spender: Pick<Spend, "agent" | "reviewer">): void {
  const { tokens, cost } = reply;
  reply.take(event);
  if (reply.tokens !== tokens || reply.cost !== cost) {
    const more = reply.cost === undefined ? undefined : reply.cost - (cost ?? 0);
    checkout.record({ type: "spent", tokens: reply.tokens - tokens, cost: more, ...spender });
  }
  const lane = checkout.name;
  if (event.type === "denied") checkout.record({ type: "denied", what: oneLine(event.what) });
  // A reviewer answers in JSON, which is told in words once it has been read.
  if (event.type === "text" && !spender.reviewer) checkout.loop.onActivity?.({ lane, type: "text", text: event.text });
  if (event.type === "tool") {
    const subject = subjectOf(event.input);
    const folder = checkout.dir + sep;
    const shown = subject.startsWith(folder) ? subject.slice(folder.length) : subject;
    checkout.loop.onActivity?.({ lane, type: "tool", text: oneLine(`${event.name} ${shown}`) });
  }
}

function failureOf(agent: Agent, { error, resetAt, text }: Reply, exit: Exit, stderr: string): Failure | undefined {
  if (!error && exit.code === 0) return undefined;
  // Run as a plain command, Claude Code prints its limit where its answer would be.
  const lastLine = agent.adapter ? "" : (plain(text.slice(-2000)).trim().split("\n").at(-1) ?? "");
  const namesReset = (words: string) => /\bresets?\b/i.test(words) && !!resetTime(words, Date.now());
  const isAboutLimit = /^You.ve hit your .*limit|^Your usage allocation/.test(lastLine) || namesReset(lastLine);
  const said = isAboutLimit ? lastLine : stderr.split("\n").slice(-3).join(" ");
  if (!error && exit.missing) return { cause: "missing", message: oneLine(said || exit.summary) };
  const failure = classify(error?.message ?? said, Date.now(), error?.hint);
  const message = error ? failure.message : [exit.summary, failure.message].filter(Boolean).join(": ");
  // What an unknown command prints may be about the project, so only the plainest signs are believed.
  const unsure =
    !agent.adapter &&
    !isAboutLimit &&
    !namesReset(said) &&
    !/(error|status|http)\W{1,3}(40[12]|429|5\d\d)\b|\b(401 unauth|429 too|50\d (internal|service|bad))|rate.?limit|(usage|hit your [\w -]{0,20}) ?limit|quota will reset|at capacity|overloaded|api key/i.test(
      said,
    );
  if (resetAt && failure.cause !== "access") return { cause: "outage", message, resetAt };
  if (unsure) return { cause: "other", message };
  return { ...failure, message, cause: failure.resetAt ? "outage" : (error?.cause ?? failure.cause) };
}
