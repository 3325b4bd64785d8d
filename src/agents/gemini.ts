import { homedir } from "node:os";
import { join } from "node:path";
import { digest } from "../common/text.ts";
import { type Adapter, type AgentCommand, flag, subjectOf } from "./adapter.ts";
import { patternOf } from "./allowed.ts";
import { linkedHome } from "./linked-home.ts";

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
  login: "set GEMINI_API_KEY, or run gemini and sign in with a business account; it no longer serves personal ones",
  reportsCost: false,
  home: () => [`${join(process.env.GEMINI_CLI_HOME ?? "", ".gemini")}/`],
  command({ model, access, allow, deny = [], args, folder, scratch }) {
    const policy = access === "read" ? READ_ONLY : shellPolicy(allow, deny);
    const policyPath = join(folder, `policy-${digest(policy)}.toml`);
    const home = access === "read" && scratch ? homeWithoutHooks(scratch()) : undefined;
    const permissions = {
      read: ["--policy", policyPath],
      edit: ["--policy", policyPath, "--approval-mode", "auto_edit"],
      all: ["--approval-mode", "yolo"],
    }[access];
    return {
      file: "gemini",
      args: [...permissions, "-o", "stream-json", "--skip-trust", ...flag("-m", model), ...args],
      ...home,
      files: { [policyPath]: policy, ...home?.files },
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

function shellPolicy(allow: string[], deny: string[]): string {
  // The pattern is matched against the arguments as JSON, where a quote ends the command.
  const denial = (glob: string) =>
    `[[rule]]\ntoolName = "run_shell_command"\ncommandRegex = '${patternOf(glob).replaceAll(".*", '[^"]*')}"'\ndecision = "deny"\npriority = 200\n`;
  const rule = (matching: string) => `[[rule]]\n${matching}\ndecision = "allow"\npriority = 100\n`;
  const tools = allow.filter((name) => /^[a-z]+_\w+$/.test(name));
  return [
    rule(`toolName = "run_shell_command"\ncommandPrefix = ${JSON.stringify(allow)}`),
    ...tools.map((name) => rule(`toolName = "${name}"`)),
    ...deny.map(denial),
  ].join("");
}

/** No flag switches hooks off, so a reviewer gets a home that links to the user's, with one setting changed. */
function homeWithoutHooks(scratch: string): Omit<AgentCommand, "file" | "args"> {
  const real = join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini");
  const own = join(scratch, ".gemini");
  return { env: { GEMINI_CLI_HOME: scratch }, ...linkedHome(real, own, { hooksConfig: { enabled: false } }) };
}
