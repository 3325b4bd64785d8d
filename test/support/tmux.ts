import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { alive, onCleanUp, until } from "./project.ts";

/** A program in a real terminal, on a tmux server of its own. */
export function terminal(project, command, { columns = 160, rows = 150 } = {}) {
  const socket = join(project.base, `tmux-${Math.random().toString(36).slice(2, 6)}`);
  const tmux = (...args) =>
    execFileSync("tmux", ["-u", "-S", socket, ...args], { env: project.env, encoding: "utf8", stdio: "pipe" });
  tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "-c", project.dir, ...command);
  const [pid, server] = tmux("display", "-p", "#{pane_pid} #{pid}").trim().split(" ").map(Number);
  const close = async () => {
    if (alive(server)) process.kill(server);
    await until(() => !alive(pid));
  };
  onCleanUp(close);
  const screen = (...flags) => tmux("capture-pane", "-p", "-J", ...flags);
  return {
    pid,
    tmux,
    screen,
    close,
    see: (text) =>
      until(
        () => screen().replace(/\s+/g, " ").includes(text),
        () => `"${text}" in:\n${screen().trim()}`,
        40_000,
      ),
    key: (name) => tmux("send-keys", name),
    async type(text) {
      tmux("send-keys", "-l", text);
      await sleep(500);
      tmux("send-keys", "Enter");
    },
  };
}
