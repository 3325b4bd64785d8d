import type { Settings } from "../options/table.ts";
import type { AGENT_NAMES } from "../options/values.ts";
import { which } from "../process/which.ts";
import type { Ending } from "../state/events.ts";
import type { Adapter } from "./adapter.ts";
import { amp } from "./amp.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import type { Failure } from "./failures.ts";
import { gemini } from "./gemini.ts";
import { goose } from "./goose.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { qwen } from "./qwen.ts";

type Name = (typeof AGENT_NAMES)[number];
export const ADAPTERS: Record<Name, Adapter> = { claude, codex, gemini, opencode, goose, amp, copilot, qwen, pi };

/** One of ours with its model, or the user's own command line, which is then its name. */
export interface Agent {
  name: string;
  adapter?: Adapter;
  model?: string;
  args: string[];
}

/** Reads AGENT[:MODEL], which the option table has checked. */
export function agentFrom(spec: string): Agent {
  const [name = "", ...model] = spec.trim().split(":");
  return { name, adapter: ADAPTERS[name as Name], model: model.join(":") || undefined, args: [] };
}

/** Tells two models of one program apart. */
export function labelOf({ name, model }: Agent): string {
  return model ? `${name}:${model}` : name;
}

/** The worker, then those that stand in for it. */
export function workersOf({ agent = "claude", agent_command, agent_args = [], model }: Settings): [Agent, ...Agent[]] {
  if (agent_command) return [{ name: agent_command, args: agent_args }];
  const [first = "", ...others] = agent.split(",");
  const worker = agentFrom(first);
  return [{ ...worker, model: model ?? worker.model, args: agent_args }, ...others.map(agentFrom)];
}

/** Found at the start, so that a missing reviewer is not a surprise at dawn. */
export function missingAgent(agents: Agent[]): Ending | undefined {
  const agent = agents.find(({ name, adapter }) => adapter && !which(name));
  return agent && cannotRun(agent, { cause: "missing", message: "it was not found on PATH" });
}

export function cannotRun(agent: Agent, { cause, message }: Failure): Ending {
  const { adapter } = agent;
  const fixes: Partial<Record<Failure["cause"], string>> = {
    missing: adapter ? `Install it: ${adapter.install}` : "Correct --agent-command",
    login: `Log in: ${adapter?.login ?? "see that agent's manual"}`,
    access: "Renew the subscription, or log in with another account",
    credit: "Add credit to the account, or check its billing",
    model: "Name a model that this account can use, with --model or after the agent's colon",
    context: "Type /compact or /clear, or go on with fresh agents",
  };
  const fix = fixes[cause] ?? "Run it by hand to see what it needs";
  return { status: "failed", reason: `${labelOf(agent)} cannot run: ${message.replace(/\.+$/, "")}. ${fix}` };
}
