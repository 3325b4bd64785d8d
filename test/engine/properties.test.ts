import { rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { beginIteration } from "../../src/engine/begin-iteration.ts";
import { finishIteration } from "../../src/engine/finish-iteration.ts";
import { prepareRun } from "../../src/engine/prepare-run.ts";
import { previewStart } from "../../src/engine/preview.ts";
import { resume } from "../../src/engine/resume.ts";
import { start } from "../../src/engine/start.ts";
import { supervise } from "../../src/engine/supervise.ts";
import { DONE, Project, STATE } from "../support/project.ts";
import { THOROUGH } from "../support/thorough.ts";

const PROMPT = "It's the\n---\n$task";
const driver = { mode: "runner", session: "runner" };

const EDITS = {
  none: (text) => text,
  comment: (text) => text.replace("active:", "# note\nactive:"),
  rewind: (text) => text.replace(/iteration: \d+/, "iteration: 1"),
  pause: (text) => text.replace("active: true", "active: false"),
  garble: (text) => text.replace("stall_limit: 5", "stall_limit: [["),
  loosen: (text) => text.replace(/verify:\n.*\n/, ""),
  delete: () => undefined,
};

const step = fc.record({
  reply: fc.constantFrom("Working", DONE, DONE, `I cannot say ${DONE}`, "<promise>BLOCKED</promise>"),
  error: fc.constantFrom(undefined, undefined, undefined, "timed out"),
  green: fc.boolean(),
  edit: fc.oneof(fc.constant("none"), fc.constantFrom(...Object.keys(EDITS))),
});

test("never completed over a failing gate, never past the cap, and the prompt is never lost", async () => {
  const endings = new Set();
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 6, maxLength: 6 }),
    fc.integer({ min: 1, max: 6 }),
    fc.boolean(),
    async (steps, cap, promise) => {
      const project = new Project({}, { git: false });
      const flags = {
        agent_command: "unused",
        verify: ["test -f green"],
        max_iterations: cap,
        ...(promise && { completion_promise: ["COMPLETE"] }),
      };
      const loop = await start(await previewStart({ dir: project.dir, mode: "runner", prompt: PROMPT, flags }), driver);
      const begin = () => supervise(loop, () => prepareRun(loop).then(() => beginIteration(loop.main)));
      let work = await begin();
      let turns = 0;
      while (work) {
        expect(work.prompt.startsWith(`${PROMPT}\n\n---\n`)).toBe(true);
        expect(turns).toBeLessThan(cap);
        const { reply, error, green, edit } = steps[turns++];
        const good = project.read(STATE);
        const edited = EDITS[edit](good);
        if (edited) project.write(STATE, edited);
        else rmSync(project.path(STATE));
        if (green) project.write("green", "");
        else rmSync(project.path("green"), { force: true });

        work = await supervise(
          loop,
          async () => (await finishIteration(loop.main, { reply, error })) ?? beginIteration(loop.main),
        );
        const { status } = loop.run;
        endings.add(status);
        if (status === "completed") {
          expect(green).toBe(true);
          expect(error).toBeUndefined();
          expect(reply).not.toContain("BLOCKED");
          expect(!promise || reply === DONE).toBe(true);
        }
        if (work || status === "completed" || turns === cap) continue;
        // The user undoes the edit and resumes.
        if (project.has(STATE)) project.write(STATE, good);
        await resume(loop, driver, {}, "person");
        work = await begin();
      }
      expect(loop.run.iteration).toBe(turns);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: THOROUGH ? 120 : 30 });
  expect([...endings].sort()).toEqual(["blocked", "cancelled", "completed", "max-iterations", "paused", "running"]);
});
