import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { HOOK } from "./project.ts";

/** Calls the built hook as Claude Code does, and writes a transcript beside it. */
export class Session {
  constructor(project, id = "session-1") {
    Object.assign(this, { project, id, transcript: join(project.aside, `${id}.jsonl`), count: 0, env: {} });
  }

  start(event, payload) {
    return this.project.spawn(process.execPath, [HOOK], this.callFor(event, payload));
  }

  callFor(event, payload = {}) {
    const { project } = this;
    const common = { session_id: this.id, cwd: project.dir, transcript_path: this.transcript, prompt_id: "turn-1" };
    const input = JSON.stringify({ hook_event_name: event, ...common, ...payload });
    return { input, env: { CLAUDE_PROJECT_DIR: project.dir, ...this.env } };
  }

  /** The answer, with `shown` for what the user sees and `sent` for what the model gets. */
  async hook(event, payload) {
    const { code, stdout, stderr } = await this.project.run(HOOK, [], this.callFor(event, payload));
    const answer = stdout ? JSON.parse(stdout) : {};
    const sent = answer.reason ?? answer.hookSpecificOutput?.additionalContext;
    return { ...answer, code, stdout, stderr, sent, shown: answer.systemMessage ?? answer.stopReason ?? "" };
  }

  command(name, args = "", payload = {}) {
    return this.hook("UserPromptExpansion", { command_name: `ralph:${name}`, command_args: args, ...payload });
  }

  log(...lines) {
    appendFileSync(this.transcript, lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  }

  /** One iteration: a tool call (a new one each time, unless `call` is given or false), then a reply. */
  stop(reply, { call = `step ${this.count}`, ...payload } = {}) {
    const usage = { input_tokens: 100, output_tokens: 10, cache_read_input_tokens: 5000 };
    const message = (block) => ({ type: "assistant", message: { id: `msg_${this.count++}`, content: [block], usage } });
    const user = { type: "user", message: { content: "…" } };
    if (call) this.log(user, message({ type: "tool_use", name: "Bash", input: { command: call } }));
    this.log(user, message({ type: "text", text: reply }));
    return this.hook("Stop", { stop_hook_active: true, last_assistant_message: reply, ...payload });
  }
}
