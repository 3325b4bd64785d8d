import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/project.ts";
import { terminal } from "../support/tmux.ts";

const BOX = /^─{20,}.*\n❯([\s\S]*?)\n─{20,}/m;
const unspaced = (text) => text.replace(/\s/g, "");

/** Claude Code in a terminal. Each key waits for the screen to show that the one before it has arrived. */
export async function openClaude(project, command) {
  const term = terminal(project, command);
  const typed = () => unspaced(BOX.exec(term.screen())?.[1] ?? "");
  const isWorking = () => term.screen().includes("esc to interrupt");

  /** A key that arrives while Claude Code is starting is dropped, so it is pressed again. */
  const press = (key, hasArrived) =>
    until(async () => {
      term.key(key);
      for (let looks = 0; looks < 50; looks++, await sleep(40)) if (hasArrived()) return true;
    }, `${key} to arrive`);

  await term.see("❯");
  return {
    ...term,
    async type(text) {
      term.tmux("send-keys", "-l", text);
      const isInBox = () => typed().startsWith(unspaced(text));
      await until(isInBox, `"${text}" in the input box`);
      await press("Enter", () => !isInBox());
    },
    /** Esc before the model has answered puts the prompt back in the box. This leaves it empty. */
    async interrupt() {
      await until(isWorking, "a turn to interrupt");
      term.key("Escape");
      await until(() => !isWorking() && typed(), "the prompt to be put back");
      await press("C-u", () => !typed());
    },
  };
}
