import { parse } from "jsonc-parser";
import { xdgFolders } from "../common/home.ts";
import { isOlder } from "../process/version.ts";
import { type Adapter, type AgentEvent, flag, npmInstallWithScripts, type Request, subjectOf } from "./adapter.ts";

interface Line {
  type?: string;
  part?: {
    id?: string;
    messageID?: string;
    text?: string;
    tool?: string;
    reason?: string;
    state?: { input?: unknown; error?: string };
    tokens?: { input?: number; output?: number; reasoning?: number; cache?: { write?: number } };
    cost?: number;
  };
  /** Version 1 has `name` and `data`, and version 2 the others. */
  error?: {
    name?: string;
    data?: { message?: string; statusCode?: number; responseHeaders?: Record<string, string> };
    type?: string;
    message?: string;
    status?: number;
    retryAfterMs?: number;
  };
}

interface Limits {
  flags: string[];
  env: Record<string, string>;
}

export const opencode: Adapter<Line> = {
  install: npmInstallWithScripts("opencode-ai"),
  login: "run opencode auth login",
  reportsCost: true,
  needsVersion: true,
  home: () => xdgFolders("opencode"),
  command({ model, version = "", access, allow, deny = [], args, folder }) {
    const allowed = allow.flatMap((part) => [
      [part, "allow"],
      [`${part} *`, "allow"],
    ]);
    const permission = {
      read: { "*": "deny", read: "allow", grep: "allow", glob: "allow", list: "allow" },
      edit: {
        bash: { "*": "deny", ...Object.fromEntries([...allowed, ...deny.map((glob) => [glob, "deny"])]) },
        external_directory: { "*": "deny", [`${folder}/logs/*`]: "allow", [`${folder}/protected/*`]: "allow" },
      },
      all: {},
    }[access];
    const { flags, env } = isOlder(version, "2.0")
      ? limitsInVersion1(permission, access)
      : limitsInVersion2(permission);
    // Without a title it asks the model for one.
    const options = ["--auto", "--title", "ralph", ...flag("-m", model), ...flags];
    return { file: "opencode", args: ["run", "--format", "json", ...options, ...args], env };
  },
  reader() {
    let stepped = false;
    return function* ({ type, part = {}, error }) {
      stepped ||= type === "step_start";
      if (type === "text") yield { type: "text", id: part.messageID ?? "", text: `${part.text ?? ""}\n` };
      else if (type === "tool_use") {
        const { tool = "tool", state } = part;
        yield { type: "tool", name: tool, input: state?.input };
        if (/rejected permission|rule which prevents|^Permission denied: \w+$/.test(state?.error ?? "")) {
          yield { type: "denied", what: ["bash", "shell"].includes(tool) ? subjectOf(state?.input) : tool };
        }
      } else if (type === "step_finish") {
        const { input = 0, output = 0, reasoning = 0, cache } = part.tokens ?? {};
        yield {
          type: "usage",
          id: part.id ?? "",
          tokens: input + output + reasoning + (cache?.write ?? 0),
          cost: part.cost,
        };
        if (part.reason === "stop") yield { type: "answered" };
      } else if (type === "error") yield* readError(error, stepped);
    };
  },
};

/** --pure keeps the user's plugins out of a review. */
function limitsInVersion1(permission: object, access: Request["access"]): Limits {
  return { flags: access === "read" ? ["--pure"] : [], env: { OPENCODE_PERMISSION: JSON.stringify(permission) } };
}

/** Without --standalone the tools run in a background service, outside our sandbox and without our variables. */
function limitsInVersion2(permission: object): Limits {
  const users: unknown = parse(process.env.OPENCODE_CONFIG_CONTENT ?? "{}");
  const config = JSON.stringify(Object.assign({}, users, { permission }));
  return { flags: ["--standalone"], env: Object.keys(permission).length ? { OPENCODE_CONFIG_CONTENT: config } : {} };
}

function* readError(error: Line["error"] = {}, stepped: boolean): Iterable<AgentEvent> {
  const { name, type = "", data, retryAfterMs } = error;
  const message = data?.message ?? error.message ?? name ?? "error";
  const wait = retryAfterMs ?? Number(data?.responseHeaders?.["retry-after"]) * 1000;
  if (wait > 60_000) yield { type: "limit", resetAt: Date.now() + wait };
  // Version 1 reports an unknown model only as an unexpected server error, before any step.
  const isUnexpected = name === "UnknownError" && !stepped && /^Unexpected server error/.test(message);
  const cause = isUnexpected || type === "provider.no-route" ? "model" : type === "provider.auth" ? "login" : undefined;
  yield { type: "error", message, hint: `${type} ${data?.statusCode ?? error.status ?? ""}`, cause };
}
