// The four wire formats that the agent CLIs speak. Every reply costs 100 input and 10 output tokens.

const anthropic = {
  read: (body) => ({ aside: !body.tools?.length }),
  *write(reply, id, body) {
    const usage = { input_tokens: 100, output_tokens: 10, cache_read_input_tokens: 5000 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: body.model, content: [], usage };
    yield { type: "message_start", message };
    const blocks = [reply.text ?? []].flat().map((text) => [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ]);
    const name = reply.bash ? "Bash" : reply.tool;
    if (name) {
      blocks.push([
        { type: "tool_use", id: `toolu_${id}`, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(reply.input ?? { command: reply.bash }) },
      ]);
    }
    for (const [index, [content_block, delta]] of blocks.entries()) {
      yield { type: "content_block_start", index, content_block };
      yield { type: "content_block_delta", index, delta };
      yield { type: "content_block_stop", index };
    }
    yield { type: "message_delta", delta: { stop_reason: name ? "tool_use" : "end_turn" }, usage };
    yield { type: "message_stop" };
  },
};

const responses = {
  read: () => ({ aside: false }),
  *write(reply, id) {
    yield { type: "response.created", response: { id } };
    const done = (item) => ({ type: "response.output_item.done", item });
    if (reply.text) {
      yield done({ type: "message", role: "assistant", id, content: [{ type: "output_text", text: reply.text }] });
    }
    if (reply.bash) {
      const args = JSON.stringify({ cmd: reply.bash });
      yield done({ type: "function_call", call_id: id, name: "exec_command", arguments: args });
    }
    const usage = { input_tokens: 150, input_tokens_details: { cached_tokens: 50 }, output_tokens: 10 };
    yield { type: "response.completed", response: { id, usage: { ...usage, total_tokens: 160 } } };
  },
};

const chat = {
  // A reviewer may be offered no tools, so a request for a title is known by its system prompt too.
  read: (body) => ({ aside: !body.tools?.length && /title/i.test(JSON.stringify(body.messages[0])) }),
  *write(reply, id, body) {
    const chunk = (delta, finish_reason = null) => ({
      id,
      object: "chat.completion.chunk",
      created: 1,
      model: body.model,
      choices: [{ index: 0, delta, finish_reason }],
    });
    if (reply.text) yield chunk({ role: "assistant", content: reply.text });
    const offered = body.tools?.map((tool) => tool.function.name) ?? [];
    const shell = ["shell", "run_shell_command"].find((each) => offered.includes(each)) ?? "bash";
    const name = reply.tool ?? (reply.bash && shell);
    if (name) {
      const input = reply.input ?? { command: reply.bash, ...(name === "bash" && { description: "Scripted" }) };
      const args = JSON.stringify(input);
      yield chunk({ tool_calls: [{ index: 0, id, type: "function", function: { name, arguments: args } }] });
    }
    const usage = { prompt_tokens: 150, prompt_tokens_details: { cached_tokens: 50 }, completion_tokens: 10 };
    yield { ...chunk({}, name ? "tool_calls" : "stop"), usage: { ...usage, total_tokens: 160 } };
    yield "[DONE]";
  },
};

const gemini = {
  read: (body) => ({ aside: !body.tools?.length }),
  *write(reply) {
    const call = reply.bash && { functionCall: { name: "run_shell_command", args: { command: reply.bash } } };
    const parts = [reply.text && { text: reply.text }, call].filter(Boolean);
    const usageMetadata = { promptTokenCount: 150, cachedContentTokenCount: 50, candidatesTokenCount: 10 };
    yield {
      candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
      usageMetadata: { ...usageMetadata, totalTokenCount: 160 },
    };
  },
};

export function protocolOf(url) {
  if (/\/v1\/messages(\?|$)/.test(url)) return anthropic;
  if (url.endsWith("/responses")) return responses;
  if (url.endsWith("/chat/completions")) return chat;
  if (url.includes(":streamGenerateContent")) return gemini;
}
