import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { HOOK, Project } from "../../test/support/project.ts";
import { node, nodeWithPeak, race, ratio, report } from "./measure.ts";

const line = (id: number) => {
  const content = [
    { type: "tool_use", name: "Bash", input: { command: `step ${id}` } },
    { type: "text", text: "x".repeat(800) },
  ];
  return `${JSON.stringify({ type: "assistant", message: { id: `m${id}`, content, usage: { input_tokens: 9 } } })}\n`;
};

/** A session with a transcript of some size. Each stop follows an iteration that changed a file. */
function session(megabytes: number, options?: string) {
  const project = new Project(Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`src/${at}.js`, `${at}`])));
  const transcript_path = project.path("../aside/transcript.jsonl");
  appendFileSync(transcript_path, line(0).repeat(megabytes * 1000));
  const payload = (more: object) => JSON.stringify({ session_id: "s", cwd: project.dir, transcript_path, ...more });
  const command = { hook_event_name: "UserPromptExpansion", command_name: "ralph:ralph-loop" };
  if (options)
    node(project, [HOOK], payload({ ...command, command_args: `Work --completion-promise DONE ${options}` }));
  let count = 0;
  const stop = <T extends typeof node>(run: T) => {
    appendFileSync(transcript_path, line(++count));
    project.write("work", `${count}`);
    const result = run(project, [HOOK], payload({ hook_event_name: "Stop", last_assistant_message: "Working" }));
    assert.equal(result.stdout.includes('"block"'), !!options, result.stdout);
    return result as ReturnType<T>;
  };
  return { project, time: () => stop(node).ms, peak: () => stop(nodeWithPeak).mb };
}

export async function hook(): Promise<void> {
  const plain = "--max-iterations 0 --no-checkpoints";
  const [none, small, large, kept] = [
    session(0.1),
    session(0.1, plain),
    session(100, plain),
    session(0.1, "--max-iterations 0"),
  ];
  none.project.write("../aside/empty.cjs", "");
  const bare = () => node(none.project, [none.project.path("../aside/empty.cjs")]).ms;
  const [floor, ...times] = await race(61, bare, none.time, small.time, large.time, kept.time);
  ratio("hook, no loop / bare node", [times[0], floor], { most: 1.15 });
  ratio("hook in a loop, 0.1 MB transcript / bare node", [times[1], floor], { most: 2.5 });
  ratio("hook in a loop, 100 MB transcript / bare node", [times[2], floor], { most: 2.5 });
  ratio("hook with checkpoints / bare node", [times[3], floor], { most: 3.5 });
  report("hook's memory, 100 MB transcript", large.peak(), "MB", { most: 100 });
}

export async function hookAge(): Promise<void> {
  const [young, old] = [session(0.1, "--max-iterations 0"), session(0.1, "--max-iterations 0")];
  for (let count = 0; count < 1000; count++) old.time();
  ratio("hook, iteration 1,000 / iteration 10", await race(21, old.time, young.time), { most: 1.15 });
}
