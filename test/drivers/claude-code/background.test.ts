import { expect, test } from "vitest";
import { Project } from "../../support/project.ts";
import { Session } from "../../support/session.ts";

const SERVER = { background_tasks: [{ id: "b1", type: "shell", status: "running", command: "npm run dev" }] };

async function looping() {
  const session = new Session(new Project());
  await session.command("ralph-loop", "Work --completion-promise DONE --verify-timeout 300ms");
  return session;
}

const beginShell = (session) =>
  session.log({ type: "user", message: { content: [] }, toolUseResult: { backgroundTaskId: "b1" } });

test("a shell is waited for once, up to --verify-timeout", async () => {
  const session = await looping();
  beginShell(session);
  expect((await session.stop("Waiting", SERVER)).sent).toMatch(/^Still running.*`npm run dev`[\s\S]*iteration 1 /);
  expect((await session.stop("Waiting", SERVER)).sent).toMatch(/^Work[\s\S]*iteration 2 /);
});

test("a turn that works is not held, but one that then does nothing is", async () => {
  const session = await looping();
  beginShell(session);
  session.project.write("edited", "");
  expect((await session.stop("Building", SERVER)).sent).toMatch(/^Work/);
  expect((await session.stop("Waiting", { ...SERVER, call: false })).sent).toMatch(/^Still running/);
});

test("a claim is not held, and nor is any turn by the user's own shell", async () => {
  const session = await looping();
  expect((await session.stop("Thinking", SERVER)).sent).toContain("iteration 2 ");
  beginShell(session);
  expect((await session.stop("<promise>DONE</promise>", SERVER)).shown).toContain("completed");
});

test("/ralph-status is answered at the next boundary, and only there", async () => {
  const session = await looping();
  session.log({ type: "queue-operation", operation: "enqueue", content: "/ralph:ralph-status" });
  expect((await session.stop("Working")).shown).toMatch(/Ralph \w+ running: Work/);
  expect((await session.stop("Working")).shown).not.toContain("running");
});
