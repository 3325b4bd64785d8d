import { type Adapter, flag } from "./adapter.ts";
import { keepLatest } from "./reply.ts";

interface Line {
  type?: string;
  item?: {
    id?: string;
    type?: string;
    text?: string;
    command?: string;
    status?: string;
    changes?: { path?: string }[];
  };
  usage?: { input_tokens?: number; cached_input_tokens?: number; output_tokens?: number };
  error?: { message?: string };
}

const NOT_TOOLS = ["agent_message", "reasoning", "error", "todo_list"];

export const codex: Adapter<Line> = {
  install: "npm install -g @openai/codex",
  login: "run codex login",
  reportsCost: false,
  caveat: "it may run any command, within its own sandbox or ours",
  checkLimit: (args) =>
    args.some((arg) => /network_access|danger/.test(arg))
      ? undefined
      : "codex cannot run a check that needs the network, or that listens on loopback; Ralph runs each all the same. To give it the network, end with: -- -c sandbox_workspace_write.network_access=true",
  home: () => [`${process.env.CODEX_HOME ?? ".codex"}/`],
  command({ model, access, args, gitDirs, sandbox }) {
    const unasked = ["-c", 'approval_policy="never"'];
    // Its sandbox keeps .git read-only unless told otherwise, which would forbid commits.
    const workspace = ["-s", "workspace-write", ...gitDirs.flatMap((dir) => ["--add-dir", dir])];
    const permissions = {
      read: ["-s", "read-only", ...unasked, "-c", "features.hooks=false", "-c", "notify=[]"],
      // Its own sandbox cannot start inside ours, which then does that job.
      edit: [...(sandbox ? ["-s", "danger-full-access"] : workspace), ...unasked],
      all: ["--dangerously-bypass-approvals-and-sandbox"],
    }[access];
    // Otherwise it waits in silence for a network that is down, and no other agent can stand in.
    const bounded = ["-c", "features.unbounded_connection_retries=false"];
    return {
      file: "codex",
      args: ["exec", "--json", "--skip-git-repo-check", ...flag("-m", model), ...permissions, ...bounded, ...args, "-"],
    };
  },
  reader() {
    let started: string | undefined;
    const running = new Map<string, string>();
    return function* ({ type, item, usage, error }) {
      if (type === "item.completed" && item?.type === "agent_message") {
        yield { type: "text", id: item.id ?? "", text: `${item.text ?? ""}\n` };
      } else if (item?.type && !NOT_TOOLS.includes(item.type)) {
        const { id = "", type: name, status, ...input } = item;
        const path = item.changes?.map((change) => change.path).join(", ");
        if (id !== started) yield { type: "tool", name: item.command ? "shell" : name, input: { path, ...input } };
        if (status === "declined") yield { type: "denied", what: item.command ?? name };
        started = id;
        if (item.command && status === "in_progress") keepLatest(running.set(id, item.command));
        else running.delete(id);
      } else if (type === "turn.completed") {
        const { input_tokens = 0, cached_input_tokens = 0, output_tokens = 0 } = usage ?? {};
        yield { type: "usage", id: "total", tokens: input_tokens - cached_input_tokens + output_tokens };
        yield { type: "jobs", commands: [...running.values()] };
        yield { type: "answered" };
      } else if (type === "turn.failed") yield { type: "error", message: error?.message ?? "the turn failed" };
    };
  },
};
