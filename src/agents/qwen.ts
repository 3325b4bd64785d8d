import { type Adapter, flag, subjectOf } from "./adapter.ts";
import { patternOf } from "./allowed.ts";
import { type Message, pathInRule } from "./claude.ts";

interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
}

interface Line {
  type?: string;
  message?: Message;
  parent_tool_use_id?: string | null;
  is_error?: boolean;
  error?: { message?: string };
  usage?: Usage;
  permission_denials?: { tool_name?: string; tool_input?: unknown }[];
}

const SHELL = "run_shell_command";
const READ_ONLY = ["--safe-mode", "--exclude-tools", SHELL, "edit", "notebook_edit", "write_file", "agent"];

export const qwen: Adapter<Line> = {
  install: "npm install -g @qwen-code/qwen-code, with Node 22 or later",
  login: "run qwen and type /auth, or set OPENAI_API_KEY, OPENAI_BASE_URL and OPENAI_MODEL",
  reportsCost: false,
  home: () => [`${process.env.QWEN_HOME ?? ".qwen"}/`],
  command({ model, access, allow, deny = [], args, folder }) {
    // Qwen splits its flags at commas, and compares a command without its quotes.
    const shell = (glob: string) => `${SHELL}(${glob.replaceAll(",", "*")})`;
    const unquoted = allow.map((part) => part.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
    const commands = [...new Set([...allow, ...unquoted])].flatMap((part) => [shell(part), shell(`${part} *`)]);
    const tools = allow.filter((name) => /^[a-z]+_\w+$/.test(name));
    const logs = `Read(${pathInRule(folder)}/**)`;
    // The mode auto-edit would write outside the project too.
    const edits = ["Edit(./**)", "write_file(./**)"];
    // Here `make * deploy` matches `make deploy` too, which the user may have allowed by name.
    const isAllowed = (glob: string) =>
      allow.some((part) => new RegExp(`^${patternOf(glob.replace(" * ", " "))}$`).test(part));
    const denials = deny.filter((glob) => !isAllowed(glob)).flatMap((glob) => ["--exclude-tools", shell(glob)]);
    const permissions = {
      read: ["--allowed-tools", logs, ...READ_ONLY, "--approval-mode", "default"],
      edit: ["--allowed-tools", ...commands, ...tools, ...edits, logs, ...denials, "--approval-mode", "default"],
      all: ["--approval-mode", "yolo"],
    }[access];
    return { file: "qwen", args: [...permissions, "-o", "stream-json", ...flag("-m", model), ...args] };
  },
  reader: () =>
    function* ({ type, message, parent_tool_use_id, is_error, error, usage, permission_denials = [] }) {
      if (type === "assistant" && Array.isArray(message?.content)) {
        const { id = "", content } = message;
        for (const { type: kind, text, name = "tool", input } of content) {
          if (kind === "text" && !parent_tool_use_id) yield { type: "text", id, text: `${text ?? ""}\n` };
          if (kind === "tool_use") yield { type: "tool", name, input };
        }
        yield { type: "usage", id, tokens: uncachedTokens(message.usage) };
      } else if (type === "result") {
        for (const { tool_name = "tool", tool_input } of permission_denials) {
          yield { type: "denied", what: tool_name === SHELL ? subjectOf(tool_input) : tool_name };
        }
        yield { type: "usage", id: "total", tokens: uncachedTokens(usage) };
        if (is_error) yield { type: "error", message: error?.message ?? "the run failed" };
        yield { type: "answered" };
      }
    },
};

function uncachedTokens({ input_tokens = 0, output_tokens = 0, cache_read_input_tokens = 0 }: Usage = {}): number {
  return input_tokens - cache_read_input_tokens + output_tokens;
}
