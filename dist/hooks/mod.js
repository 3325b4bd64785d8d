// src/drivers/claude-code/mod/link.ts
var MOD_EVENT = "RalphMod";
function showLine(line, now, usd, percent) {
  const { where, step, result, costOffset } = line;
  const seconds = step ? Math.max(0, Math.floor((now - step.since) / 1e3)) : 0;
  const parts = [
    `Ralph ${where}`,
    usd !== void 0 && costOffset !== void 0 && `$${Math.max(0, usd + costOffset).toFixed(2)}`,
    percent !== void 0 && `context ${Math.round(percent)}%`,
    step && `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} ${step.text}`,
    result
  ];
  return parts.filter(Boolean).join(" \xB7 ");
}

// src/drivers/claude-code/mod/mod.ts
var COMMAND = "ralph";
var REDRAW_MS = 500;
var isInteractive = false;
var isIdle = true;
var turnId;
var shown = "";
function register(on) {
  on("session.start", async ($, event, next) => {
    isInteractive = event.isInteractive;
    if (!isInteractive) return next(event);
    await report($);
    $.clock.every(REDRAW_MS, () => redraw($));
    const description = "At once, in mid-turn too: the loop's status, a note for the agent, or stop";
    await $.command.register({
      name: COMMAND,
      description,
      argumentHint: "[status | note TEXT | stop]",
      immediate: true
    });
    return next(event);
  });
  on("command.run", { command: ["ralph:ralph-loop", "ralph:ralph-resume"] }, async ($, event, next) => {
    await report($).catch(() => {
    });
    return next(event);
  });
  on("command.run", { command: COMMAND }, async ($, event) => {
    const { text = "", abort } = await askHook($, { action: "command", command_args: event.args });
    for (const line of text.split("\n")) $.ui.log(line);
    if (abort && turnId) await $.turn.abort({ turnId }).catch(() => {
    });
    return {};
  });
  on("turn.start", (_$, event, next) => {
    if (!event.agentId) turnId = event.turnId;
    return next(event);
  });
  on("turn.step", async function* ($, event, next) {
    await report($);
    const result = yield* next(event);
    await report($);
    return result;
  });
  on("session.state", async ($, event, next) => {
    isIdle = event.status === "idle";
    const due = isIdle && isInteractive ? (await readLine($))?.due : void 0;
    if (due) await beginFresh($, due.rewindTo);
    return next(event);
  });
  on(
    "ui.render",
    { component: "AbovePrompt" },
    ($, event, next) => shown ? h($.ui.resolve(event).Text, { color: "cyan", wrap: "truncate-end" }, shown) : next(event)
  );
}
async function report($) {
  if (!isInteractive) return;
  const found = {
    session: await $.session.id(),
    usd: (await $.session.usage()).cost?.usd,
    line: await linePath($)
  };
  await $.env.set("RALPH_MOD", JSON.stringify(found));
}
async function linePath($) {
  const home = await $.env.get("HOME") ?? await $.env.get("USERPROFILE");
  const cache = await $.env.get("XDG_CACHE_HOME") || `${home}/.cache`;
  return `${cache}/ralph/lines/${await $.session.id()}.json`;
}
async function readLine($) {
  const path = await linePath($);
  return await $.fs.exists(path) ? JSON.parse(await $.fs.read(path)) : void 0;
}
async function redraw($) {
  const line = await readLine($).catch(() => void 0);
  let text = line ? `Ralph ${line.where} \xB7 no turn is running \xB7 /ralph-resume goes on` : "";
  if (line && (!isIdle || line.isWaiting)) {
    const { cost, context } = await $.session.usage();
    text = showLine(line, await $.clock.now(), cost?.usd, context.percent);
  }
  if (text === shown) return;
  shown = text;
  $.ui.invalidate("ui.render");
}
async function beginFresh($, rewindTo) {
  const id = await $.session.id();
  const rows = rewindTo ? await $.session.messages({ id }) : [];
  const at = rows.findLastIndex(({ role, text: text2 }) => role === "user" && !!rewindTo && text2.startsWith(rewindTo));
  if (at > 0) await $.session.load({ id, messages: rows.slice(0, at) });
  const { text, prompt } = await askHook($, { action: "take" });
  for (const line of text?.split("\n") ?? []) $.ui.log(line);
  if (prompt) void $.prompt.submit({ text: prompt, asUser: true });
}
async function askHook($, request) {
  const isInstalled = await $.fs.exists(`${$.plugin.root}/hook.cjs`);
  const root = isInstalled ? $.plugin.root : `${$.plugin.root}/dist`;
  const payload = { hook_event_name: MOD_EVENT, session_id: await $.session.id(), ...request };
  const { stdout } = await $.process.run(["node", `${root}/hook.cjs`], {
    cwd: root,
    stdin: JSON.stringify(payload),
    env: { CLAUDE_PROJECT_DIR: await $.session.root() }
  });
  const answer = JSON.parse(stdout || "{}");
  return answer.mod ?? { text: answer.systemMessage };
}
export {
  register
};
