import { WINDOWS } from "../common/platform.ts";
import { claudeHome } from "../store/official.ts";
import { type Adapter, type AgentEvent, flag, npmInstallWithScripts, subjectOf } from "./adapter.ts";

export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  cache_creation_input_tokens?: number;
}

export interface Message {
  id?: string;
  content?: { type?: string; text?: string; id?: string; name?: string; input?: unknown }[] | string;
  usage?: Usage;
}

interface Line {
  type?: string;
  subtype?: string;
  message?: Message;
  parent_tool_use_id?: string | null;
  tool_use_id?: string;
  error?: string;
  errors?: string[];
  tasks?: { task_type?: string; description?: string }[];
  result?: string;
  is_error?: boolean;
  api_error_status?: number;
  total_cost_usd?: number;
  usage?: Usage;
  modelUsage?: Record<string, { inputTokens?: number; outputTokens?: number; cacheCreationInputTokens?: number }>;
  permission_denials?: { tool_name?: string; tool_use_id?: string; tool_input?: unknown }[];
  rate_limit_info?: { status?: string; resetsAt?: number; isUsingOverage?: boolean };
}

const READ_ONLY = ["--tools", "Read,Grep,Glob", "--strict-mcp-config", "--settings", '{"disableAllHooks":true}'];

export const claude: Adapter<Line> = {
  install: npmInstallWithScripts("@anthropic-ai/claude-code"),
  login: "run claude and type /login, or set ANTHROPIC_API_KEY",
  reportsCost: true,
  home: () => [`${claudeHome()}/`, ".claude.json"],
  command({ model, access, allow, deny = [], budget, args, folder }) {
    const escaped = (text: string) => text.replace(/[\\()]/g, "\\$&");
    const commands = allow.flatMap((part) => [`Bash(${escaped(part)})`, `Bash(${escaped(part)} *)`]);
    const rules = [...commands, ...allow.filter((name) => /^([A-Z][a-z]\w+|mcp__[\w-]+)$/.test(name))];
    const denials = deny.length ? ["--disallowedTools", ...deny.map((glob) => `Bash(${glob})`)] : [];
    // From a worktree or a subfolder, the logs are outside its reach.
    const logs = `Read(${pathInRule(folder)}/**)`;
    const permissions = {
      read: ["--allowedTools", logs, ...READ_ONLY],
      edit: ["--allowedTools", ...rules, logs, ...denials, "--permission-mode", "acceptEdits"],
      all: ["--dangerously-skip-permissions"],
    }[access];
    const options = [...flag("--model", model), ...flag("--max-budget-usd", budget), ...permissions];
    return { file: "claude", args: ["-p", "--output-format", "stream-json", "--verbose", ...options, ...args] };
  },
  reader() {
    const pending = new Map<string | undefined, string>();
    let hint = "";
    return function* (line) {
      if (line.type === "assistant" && line.error) hint = line.error;
      else if (line.type === "assistant") yield* readMessage(line, pending);
      else if (line.subtype === "permission_denied") yield* deny(line.tool_use_id, pending);
      else if (isStopFeedback(line)) yield { type: "sent-back" };
      else if (line.subtype === "background_tasks_changed") {
        const shells = line.tasks?.filter((task) => task.task_type === "local_bash") ?? [];
        yield { type: "jobs", commands: shells.map((task) => String(task.description)) };
      } else if (line.rate_limit_info) {
        const { status, resetsAt = 0, isUsingOverage } = line.rate_limit_info;
        // With extra usage on, a spent limit stops nothing.
        yield { type: "limit", resetAt: status === "rejected" && !isUsingOverage ? resetsAt * 1000 : 0 };
      } else if (line.type === "result") {
        for (const denial of line.permission_denials ?? []) yield* deny(denial.tool_use_id, pending);
        yield* readResult(line, hint);
      }
    };
  },
};

/** Claude Code's rules want //c/Users for C:\Users, and a wildcard in place of a bracket. */
export function pathInRule(path: string): string {
  const forward = WINDOWS
    ? path.replaceAll("\\", "/").replace(/^(\w):/, (_all, drive) => `/${drive.toLowerCase()}`)
    : path;
  return `/${forward.replace(/[()[\]]/g, "*")}`;
}

function isStopFeedback({ type, message, parent_tool_use_id }: Line): boolean {
  const text = typeof message?.content === "string" ? message.content : message?.content?.[0]?.text;
  return type === "user" && !parent_tool_use_id && !!text?.startsWith("Stop hook feedback");
}

/** Cache reads are not counted. */
export function tokensOf(usage: Usage | undefined): number {
  return (usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0) + (usage?.cache_creation_input_tokens ?? 0);
}

function* readMessage(
  { message = {}, parent_tool_use_id }: Line,
  pending: Map<string | undefined, string>,
): Iterable<AgentEvent> {
  const id = message.id ?? "";
  for (const block of Array.isArray(message.content) ? message.content : []) {
    if (block.type === "text" && !parent_tool_use_id) yield { type: "text", id, text: `${block.text ?? ""}\n` };
    if (block.type !== "tool_use") continue;
    const name = block.name ?? "tool";
    pending.set(block.id, name === "Bash" ? subjectOf(block.input).slice(0, 500) : name);
    if (pending.size > 1000) pending.delete(pending.keys().next().value);
    yield { type: "tool", name, input: block.input };
  }
  yield { type: "usage", id, tokens: tokensOf(message.usage) };
}

/** A denial is told as it happens and again in the result; this reports it once. */
function* deny(id: string | undefined, pending: Map<string | undefined, string>): Iterable<AgentEvent> {
  const what = pending.get(id);
  if (what) yield { type: "denied", what };
  pending.delete(id);
}

function* readResult(line: Line, hint: string): Iterable<AgentEvent> {
  const models = Object.values(line.modelUsage ?? {});
  const all = models.reduce(
    (sum, use) => sum + (use.inputTokens ?? 0) + (use.outputTokens ?? 0) + (use.cacheCreationInputTokens ?? 0),
    0,
  );
  yield { type: "usage", id: "total", tokens: all || tokensOf(line.usage), cost: line.total_cost_usd };
  if (line.is_error) {
    const message = line.result || line.error || line.errors?.join("; ") || line.subtype || "unknown error";
    yield { type: "error", message, hint: `${hint} ${line.api_error_status ?? ""}` };
  }
  yield { type: "answered", reply: line.is_error ? undefined : line.result };
}
