import { type Adapter, commandParts, flag, subjectOf } from "./adapter.ts";

interface Line {
  type?: string;
  role?: string;
  content?: string;
  tool_name?: string;
  parameters?: unknown;
  status?: string;
  error?: { type?: string; message?: string };
  stats?: { total_tokens?: number; cached?: number };
}

/** Plan mode is not read-only when headless; a policy is. */
const READ_ONLY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`;

export const gemini: Adapter<Line> = {
  install: "npm install -g @google/gemini-cli",
  login: "run gemini and sign in, or set GEMINI_API_KEY",
  reportsCost: false,
  home: () => [".gemini/"],
  command({ model, access, allow, args, policyPath }) {
    const shell = `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = ${JSON.stringify(commandParts(allow))}\ndecision = "allow"\npriority = 100\n`;
    const permissions = {
      read: ["--policy", policyPath],
      edit: ["--policy", policyPath, "--approval-mode", "auto_edit"],
      all: ["--approval-mode", "yolo"],
    }[access];
    return {
      file: "gemini",
      args: [...permissions, "-o", "stream-json", "--skip-trust", ...flag("-m", model), ...args],
      policy: { read: READ_ONLY, edit: shell, all: undefined }[access],
    };
  },
  reader() {
    let asked = "";
    return function* ({ type, role, content = "", tool_name = "tool", parameters, status, error, stats }) {
      if (type === "message" && role === "assistant") yield { type: "text", id: "", text: content };
      else if (type === "tool_use") {
        asked = tool_name === "run_shell_command" ? subjectOf(parameters) : tool_name;
        yield { type: "tool", name: tool_name, input: parameters };
      } else if (type === "tool_result" && error?.type === "policy_violation") yield { type: "denied", what: asked };
      else if (type === "result") {
        yield { type: "usage", id: "total", tokens: (stats?.total_tokens ?? 0) - (stats?.cached ?? 0) };
        if (status === "error") yield { type: "error", message: error?.message ?? "the run failed" };
        yield { type: "answered" };
      }
    };
  },
};
