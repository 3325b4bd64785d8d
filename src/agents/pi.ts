import { type Adapter, flag } from "./adapter.ts";

interface Line {
  type?: string;
  message?: {
    role?: string;
    content?: { type?: string; text?: string; name?: string; arguments?: unknown }[];
    usage?: { input?: number; output?: number; cacheWrite?: number; cost?: { total?: number } };
    stopReason?: string;
    errorMessage?: string;
  };
}

const READ_ONLY = ["--tools", "read,grep,find,ls", "--no-extensions", "--no-mcp"];

export const pi: Adapter<Line> = {
  install: "npm install -g @earendil-works/pi-coding-agent, with Node 22 or later",
  login: "run pi and type /login",
  reportsCost: true,
  caveat: "it may run any command",
  home: () => [`${process.env.PI_CODING_AGENT_DIR ?? ".pi"}/`],
  command({ model, access, args }) {
    const options = [...flag("--model", model), ...(access === "read" ? READ_ONLY : [])];
    return { file: "pi", args: ["-p", "--mode", "json", "--no-session", ...options, ...args] };
  },
  reader() {
    let messages = 0;
    return function* ({ type, message }) {
      if (type === "agent_settled") yield { type: "answered" };
      if (type !== "message_end" || message?.role !== "assistant") return;
      const id = String(++messages);
      for (const { type: kind, text, name = "tool", arguments: input } of message.content ?? []) {
        if (kind === "text") yield { type: "text", id, text: `${text ?? ""}\n` };
        if (kind === "toolCall") yield { type: "tool", name, input };
      }
      const { input = 0, output = 0, cacheWrite = 0, cost } = message.usage ?? {};
      yield { type: "usage", id, tokens: input + output + cacheWrite, cost: cost?.total };
      // pi exits 0 after a failure, and tells of those that it then retries in the same way.
      if (message.stopReason === "error") yield { type: "error", message: message.errorMessage ?? "the run failed" };
      else yield { type: "recovered" };
    };
  },
};
