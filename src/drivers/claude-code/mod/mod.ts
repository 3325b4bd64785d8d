// Runs inside Claude Code. It shows what the hook writes, and does what the hook answers. It decides nothing.

import type { Host, On } from "./host.ts";
import { type LiveLine, MOD_EVENT, type ModAnswer, type ModReport, type ModRequest, showLine } from "./link.ts";

declare function h(component: unknown, props: object, ...children: string[]): unknown;

const COMMAND = "ralph";
const REDRAW_MS = 500;

let isInteractive = false;
let isIdle = true;
let turnId: string | undefined;
let shown = "";

export function register(on: On): void {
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
      immediate: true,
    });
    return next(event);
  });

  // /clear may have changed the session since the last report.
  on("command.run", { command: ["ralph:ralph-loop", "ralph:ralph-resume"] }, async ($, event, next) => {
    await report($).catch(() => {});
    return next(event);
  });

  on("command.run", { command: COMMAND }, async ($, event) => {
    const { text = "", abort } = await askHook($, { action: "command", command_args: event.args });
    // The command's own text would show only once the turn has ended.
    for (const line of text.split("\n")) $.ui.log(line);
    // It is refused if that turn has ended already.
    if (abort && turnId) await $.turn.abort({ turnId }).catch(() => {});
    return {};
  });

  on("turn.start", (_$, event, next) => {
    if (!event.agentId) turnId = event.turnId;
    return next(event);
  });

  on("turn.step", async function* ($, event, next) {
    await report($);
    const result: unknown = yield* next(event);
    await report($);
    return result;
  });

  on("session.state", async ($, event, next) => {
    isIdle = event.status === "idle";
    const due = isIdle && isInteractive ? (await readLine($))?.due : undefined;
    if (due) await beginFresh($, due.rewindTo);
    return next(event);
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) =>
    shown ? h($.ui.resolve(event).Text, { color: "cyan", wrap: "truncate-end" }, shown) : next(event),
  );
}

async function report($: Host): Promise<void> {
  if (!isInteractive) return;
  const found: ModReport = {
    session: await $.session.id(),
    usd: (await $.session.usage()).cost?.usd,
    line: await linePath($),
  };
  await $.env.set("RALPH_MOD", JSON.stringify(found));
}

async function linePath($: Host): Promise<string> {
  const home = (await $.env.get("HOME")) ?? (await $.env.get("USERPROFILE"));
  const cache = (await $.env.get("XDG_CACHE_HOME")) || `${home}/.cache`;
  return `${cache}/ralph/lines/${await $.session.id()}.json`;
}

async function readLine($: Host): Promise<LiveLine | undefined> {
  const path = await linePath($);
  return (await $.fs.exists(path)) ? (JSON.parse(await $.fs.read(path)) as LiveLine) : undefined;
}

async function redraw($: Host): Promise<void> {
  const line = await readLine($).catch(() => undefined);
  // After Esc no hook has run, so the file is still there.
  let text = line ? `Ralph ${line.where} · no turn is running · /ralph-resume goes on` : "";
  if (line && (!isIdle || line.isWaiting)) {
    const { cost, context } = await $.session.usage();
    text = showLine(line, await $.clock.now(), cost?.usd, context.percent);
  }
  if (text === shown) return;
  shown = text;
  $.ui.invalidate("ui.render");
}

/** A rewind calls no model, while a compaction can silently become a paid summary. It throws if a turn has begun. */
async function beginFresh($: Host, rewindTo?: string): Promise<void> {
  const id = await $.session.id();
  const rows = rewindTo ? await $.session.messages({ id }) : [];
  const at = rows.findLastIndex(({ role, text }) => role === "user" && !!rewindTo && text.startsWith(rewindTo));
  if (at > 0) await $.session.load({ id, messages: rows.slice(0, at) });
  const { text, prompt } = await askHook($, { action: "take" });
  for (const line of text?.split("\n") ?? []) $.ui.log(line);
  if (prompt) void $.prompt.submit({ text: prompt, asUser: true });
}

async function askHook($: Host, request: ModRequest): Promise<ModAnswer> {
  // The plugin is dist/ once installed, and the whole repository under --plugin-dir.
  const isInstalled = await $.fs.exists(`${$.plugin.root}/hook.cjs`);
  const root = isInstalled ? $.plugin.root : `${$.plugin.root}/dist`;
  const payload = { hook_event_name: MOD_EVENT, session_id: await $.session.id(), ...request };
  const { stdout } = await $.process.run(["node", `${root}/hook.cjs`], {
    cwd: root,
    stdin: JSON.stringify(payload),
    env: { CLAUDE_PROJECT_DIR: await $.session.root() },
  });
  const answer = JSON.parse(stdout || "{}") as { mod?: ModAnswer; systemMessage?: string };
  return answer.mod ?? { text: answer.systemMessage };
}
