import { xdgFolders } from "../common/home.ts";
import { isOlder } from "../process/version.ts";
import { type Adapter, flag, npmInstallWithScripts, subjectOf } from "./adapter.ts";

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
  error?: { name?: string; data?: { message?: string; statusCode?: number; responseHeaders?: Record<string, string> } };
}

export const opencode: Adapter<Line> = {
  install: npmInstallWithScripts("opencode-ai"),
  login: "run opencode auth login",
  reportsCost: true,
  ignoresLimits: (version) =>
    isOlder(version, "2.0") || !/\d/.test(version)
      ? undefined
      : `From version 2, opencode ignores Ralph's permission limits, so it cannot review, and works only under --yolo. For version 1: ${npmInstallWithScripts("opencode-ai")}`,
  home: () => xdgFolders("opencode"),
  command({ model, access, allow, deny = [], args, folder }) {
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
    // Without a title it asks the model for one. --pure keeps the user's plugins out of a review.
    const options = ["--auto", "--title", "ralph", ...flag("-m", model), ...(access === "read" ? ["--pure"] : [])];
    return {
      file: "opencode",
      args: ["run", "--format", "json", ...options, ...args],
      env: { OPENCODE_PERMISSION: JSON.stringify(permission) },
    };
  },
  reader() {
    let stepped = false;
    return function* ({ type, part = {}, error }) {
      stepped ||= type === "step_start";
      if (type === "text") yield { type: "text", id: part.messageID ?? "", text: `${part.text ?? ""}\n` };
      else if (type === "tool_use") {
        const { tool = "tool", state } = part;
        yield { type: "tool", name: tool, input: state?.input };
        if (/rejected permission|rule which prevents/.test(state?.error ?? "")) {
          yield { type: "denied", what: tool === "bash" ? subjectOf(state?.input) : tool };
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
      } else if (type === "error") {
        const { message = error?.name ?? "error", statusCode = "", responseHeaders } = error?.data ?? {};
        const wait = Number(responseHeaders?.["retry-after"]);
        if (wait > 60) yield { type: "limit", resetAt: Date.now() + wait * 1000 };
        // An unknown model is reported only as an unexpected server error, before any step.
        const unknownModel = error?.name === "UnknownError" && !stepped && /^Unexpected server error/.test(message);
        yield { type: "error", message, hint: String(statusCode), cause: unknownModel ? "model" : undefined };
      }
    };
  },
};
