import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onTestFailed } from "vitest";
import { alive, onCleanUp, until } from "./project.ts";

/** A program in a real terminal, on a tmux server of its own. A test that fails prints its last screen. */
export function terminal(project, command, { columns = 160, rows = 150 } = {}) {
  const socket = join(project.base, `tmux-${Math.random().toString(36).slice(2, 6)}`);
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-S", socket, ...args], { env: project.env, encoding: "utf8", stdio: "pipe" });
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", project.dir, ...command);
  const [pid, server] = tmux("display", "-p", "#{pane_pid} #{pid}").trim().split(" ").map(Number);
  const screen = (...flags) => tmux("capture-pane", "-p", "-J", ...flags);
  let lastScreen = "";
  const close = async () => {
    if (alive(pid)) lastScreen = screen();
    if (alive(server)) process.kill(server);
    await until(() => !alive(pid));
  };
  onCleanUp(close);
  onTestFailed(() => console.error(lastScreen.replace(/\s*\n/g, "\n")));
  return {
    pid,
    tmux,
    screen,
    close,
    see: (text) => until(() => screen().replace(/\s+/g, " ").includes(text), `"${text}" on the screen`, 40_000),
    key: (name) => tmux("send-keys", name),
  };
}
