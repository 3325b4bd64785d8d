import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { xdgFolders } from "../common/home.ts";
import { type Adapter, type AgentCommand, flag, subjectOf } from "./adapter.ts";
import { linkedHome } from "./linked-home.ts";
import { keepLatest } from "./reply.ts";

interface Line {
  type?: string;
  /** Set on what a subagent does. */
  agentId?: string;
  data?: {
    messageId?: string;
    content?: string;
    parentToolCallId?: string;
    toolCallId?: string;
    toolName?: string;
    arguments?: unknown;
    error?: { code?: string };
    errorType?: string;
    message?: string;
    statusCode?: number;
  };
  /** Only in the usage file. */
  modelMetrics?: Record<string, { usage?: { inputTokens?: number; outputTokens?: number; cacheReadTokens?: number } }>;
}

/** These only read with the argument that follows, and Copilot would allow them with any. */
const NARROW_GIT = /^git (branch|tag|stash|reflog|worktree) (--list|--show-current|list|show)$/;

export const copilot: Adapter<Line> = {
  install: "npm install -g @github/copilot",
  login: "run copilot login, or set COPILOT_GITHUB_TOKEN",
  reportsCost: false,
  caveat: "it allows a whole program or subcommand, such as make or npm run, where Ralph allows one use of it",
  home: () => [`${process.env.COPILOT_HOME ?? ".copilot"}/`, ...xdgFolders("copilot")],
  command({ model, access, allow, deny = [], args, folder, scratch }) {
    const scripts = allow.some((command) => command.includes(join(folder, "checks"))) ? ["checks"] : [];
    const folders = ["logs", ...scripts].flatMap((name) => ["--add-dir", join(folder, name)]);
    const permissions = {
      read: ["--available-tools=view,grep,glob", "--disable-builtin-mcps", ...folders],
      edit: ["--allow-tool=write", ...allowRules(allow), ...denyRules(allow, deny), ...folders],
      all: ["--allow-all"],
    }[access];
    // Its stream has no count of tokens.
    const usageFile = scratch && join(scratch(), `copilot-usage-${randomUUID()}.json`);
    const options = [...permissions, ...flag("--model", model), ...flag("--usage-output-file", usageFile)];
    return {
      file: "copilot",
      args: [...options, "--output-format", "json", "--no-ask-user", ...args],
      usageFile,
      ...(access === "read" && scratch && homeWithoutHooks(scratch())),
    };
  },
  reader() {
    const asked = new Map<string, string>();
    return function* ({ type, agentId, data = {}, modelMetrics }) {
      const { toolCallId = "", toolName = "tool", content } = data;
      if (type === "assistant.message" && content && !agentId && !data.parentToolCallId) {
        yield { type: "text", id: data.messageId ?? "", text: `${content}\n` };
      } else if (type === "tool.execution_start") {
        const isShell = ["bash", "powershell"].includes(toolName);
        keepLatest(asked.set(toolCallId, isShell ? subjectOf(data.arguments).slice(0, 500) : toolName));
        yield { type: "tool", name: toolName, input: data.arguments };
      } else if (type === "tool.execution_complete" && data.error?.code === "denied") {
        yield { type: "denied", what: asked.get(toolCallId) ?? "tool" };
      } else if (type === "session.error" && !agentId) {
        const { message = "the run failed", errorType = "", statusCode = "" } = data;
        yield { type: "error", message, hint: `${errorType} ${statusCode}` };
      } else if (type === "result") yield { type: "answered" };
      for (const [id, { usage = {} }] of Object.entries(modelMetrics ?? {})) {
        const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0 } = usage;
        yield { type: "usage", id, tokens: inputTokens - cacheReadTokens + outputTokens };
      }
    };
  },
};

/** Copilot knows a command by its program, or for some such as git and npm by the subcommand too, and by no more. */
function allowRules(allow: string[]): string[] {
  const names = allow.flatMap((command) => {
    const [, program, subcommand] = /^(?:\w+=\S* +)*([\w./@+-]+)(?: +([a-z][\w:-]*))?(?: |$)/.exec(command) ?? [];
    if (!program || NARROW_GIT.test(command)) return [];
    return subcommand ? [program, `${program} ${subcommand}`] : [program];
  });
  return [...new Set(names)].map((name) => `--allow-tool=shell(${name})`);
}

/** A denial matches only how a command begins, so a glob's first * is filled with each allowed beginning. */
function denyRules(allow: string[], deny: string[]): string[] {
  const beginnings = deny.flatMap((glob) => {
    const [, program = "", word] = /^(\S+) \* ([^ *]+)/.exec(glob) ?? [];
    const allowed = allow.filter((command) => command.startsWith(`${program} `) && /^[\w ./:-]+$/.test(command));
    return word ? [program, ...allowed].map((command) => `${command} ${word}`) : [];
  });
  return [...new Set(beginnings)]
    .filter((beginning) => !allow.some((command) => command.startsWith(beginning)))
    .map((beginning) => `--deny-tool=shell(${beginning}:*)`);
}

function homeWithoutHooks(scratch: string): Partial<AgentCommand> {
  const real = process.env.COPILOT_HOME || join(homedir(), ".copilot");
  const own = join(scratch, ".copilot");
  return { env: { COPILOT_HOME: own }, ...linkedHome(real, own, { disableAllHooks: true }) };
}
