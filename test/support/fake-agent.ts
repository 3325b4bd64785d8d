/** A tiny executable with a real agent's name. Call N runs the Nth shell step, the last repeating. */
export function fakeAgent(project, name, ...steps) {
  const cases = steps.map((step, at) => `${at === steps.length - 1 ? "*" : at + 1})\n${step}\n;;`).join("\n");
  const script = `#!/bin/sh
N=1; while test -f "$ASIDE/${name}-$N"; do N=$((N + 1)); done
cat > "$ASIDE/${name}-$N"; echo "$@" > "$ASIDE/${name}-args"
case $N in\n${cases}\nesac\n`;
  project.write(`../bin/${name}`, script, 0o755);
}

export function emit(...events) {
  return `cat <<'END'\n${events.map((event) => JSON.stringify(event)).join("\n")}\nEND`;
}

/** The stream that Claude Code and Amp share. */
export function says(text, result = {}) {
  const message = { content: [{ type: "text", text }], usage: { input_tokens: 100, output_tokens: 10 } };
  return emit(
    { type: "assistant", message },
    { type: "result", subtype: "success", is_error: false, result: text, ...result },
  );
}
