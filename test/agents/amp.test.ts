import { expect, test } from "vitest";
import { emit, fakeAgent, says } from "../support/fake-agent.ts";
import { DONE, Project } from "../support/project.ts";

// Amp talks only to its own service, so these run on its documented stream.

test("reads Amp's stream", async () => {
  const project = new Project();
  const tool = {
    type: "assistant",
    message: {
      content: [{ type: "tool_use", id: "1", name: "Bash", input: { cmd: "ls" } }],
      usage: { input_tokens: 5 },
    },
  };
  fakeAgent(
    project,
    "amp",
    `${emit({ type: "user", message: { content: [{ type: "text", text: DONE }] } }, tool)}\n${says("Not yet")}`,
    says(DONE),
  );
  const { code, stdout } = await project.ralph("run", "Go", "--agent", "amp", "--yolo", "--", "--no-ide");
  expect(code).toBe(0);
  expect(stdout).toContain("→ Bash ls");
  expect(project.read("../aside/amp-args")).toBe("--dangerously-allow-all --no-ide -x --stream-json\n");
  expect(await project.status()).toMatchObject({ iteration: 2, tokens: 225, cost: null });
});

test.each([
  [
    "echo \"Error: Invalid or missing API key. Run 'amp login' to authenticate.\" >&2; exit 1",
    6,
    "Log in: run amp login",
  ],
  ["echo 'Error: API request for getUserInfo failed: 429' >&2; exit 1", 5, "before the next try"],
  [
    emit({ type: "result", subtype: "error_during_execution", is_error: true, error: "Insufficient credits" }),
    6,
    "Add credit",
  ],
])("understands %s", async (step, code, said) => {
  const project = new Project();
  fakeAgent(project, "amp", step);
  expect(await project.ralph("run", "Go", "--agent", "amp", "--max-time", "5s")).toMatchObject({
    code,
    stdout: expect.stringContaining(said),
  });
});
