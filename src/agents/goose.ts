import { InputError } from "../common/errors.ts";
import { xdgFolders } from "../common/home.ts";
import { setFlag } from "../options/flags.ts";
import type { Settings } from "../options/table.ts";
import { type Adapter, flag } from "./adapter.ts";

interface Line {
  type?: string;
  error?: string;
  message?: {
    id?: string;
    role?: string;
    content?: { type?: string; text?: string; toolCall?: { value?: { name?: string; arguments?: unknown } } }[];
    metadata?: { inference?: unknown };
  };
  total_tokens?: number;
  cache_read_input_tokens?: number;
  cost_usd?: number;
}

export const goose: Adapter<Line> = {
  install: "follow the install guide in goose's manual",
  login: "run goose configure",
  reportsCost: true,
  caveat: "it may run any command",
  home: () => xdgFolders("goose"),
  command({ model = "", access, args }) {
    const [, provider, name] = /^(?:([^/]*)\/)?(.*)$/s.exec(model) ?? [];
    const options = [...flag("--provider", provider), ...flag("--model", name), ...args];
    return {
      file: "goose",
      args: [
        "run",
        "-i",
        "-",
        "-q",
        "--no-session",
        "--output-format",
        "stream-json",
        "--with-builtin",
        "developer",
        ...options,
      ],
      env: { GOOSE_MODE: access === "read" ? "chat" : "auto" },
    };
  },
  reader: () =>
    function* ({ type, error, message, total_tokens = 0, cache_read_input_tokens = 0, cost_usd }) {
      if (type === "error") yield { type: "error", message: error ?? "error" };
      if (type === "complete") {
        yield { type: "usage", id: "total", tokens: total_tokens - cache_read_input_tokens, cost: cost_usd };
        yield { type: "answered" };
      }
      if (message?.role !== "assistant") return;
      for (const { text, toolCall } of message.content ?? []) {
        if (toolCall) yield { type: "tool", name: toolCall.value?.name ?? "tool", input: toolCall.value?.arguments };
        else if (!text) continue;
        // API failures come as text, with exit 0. Only what a model wrote has `inference`.
        else if (!message.metadata?.inference && /^(Ran into this error|Network error):/.test(text)) {
          yield { type: "error", message: text.split("\n\nPlease re")[0] ?? text };
        } else yield { type: "text", id: message.id ?? "", text };
      }
    },
};

/** The variables of goose's own Ralph script, as our settings. */
export function gooseSettings(env: NodeJS.ProcessEnv): Settings {
  const modelOf = (role: string) => {
    const [provider, model = ""] = [env[`RALPH_${role}_PROVIDER`], env[`RALPH_${role}_MODEL`]];
    return provider ? `${provider}/${model}` : model;
  };
  const settings: Settings = {};
  if (modelOf("WORKER")) settings.model = modelOf("WORKER");
  if (modelOf("REVIEWER")) settings.reviewer = `goose:${modelOf("REVIEWER")}`;
  try {
    if (env.RALPH_MAX_ITERATIONS) setFlag(settings, "max_iterations", env.RALPH_MAX_ITERATIONS);
  } catch {
    throw new InputError("RALPH_MAX_ITERATIONS is not a whole number. Set it to one, such as 10, or unset it.");
  }
  return settings;
}
