import { expect, test } from "vitest";
import { stalled } from "../../src/rules/endings.ts";
import { reasonToEscalate } from "../../src/rules/escalation.ts";
import { escalationOf } from "../../src/state/escalation.ts";
import { laneOf } from "../../src/state/run.ts";
import { begun, ended, iterations, result, runOf } from "../support/journal.ts";

const SETTINGS = { agent: "claude:a,claude:b", escalate: true, stall_limit: 5, verify: ["t"] };
const STORY = { type: "story-started", id: "A", title: "" };
const TAKEN_OVER = { type: "escalated", level: 1 };
const THREE = { agent: "claude,codex,pi" };

const failed = (detail, more) => ({ type: "gate", ...result("t", false, { detail, ...more }) });
const rounds = (gates, more) => gates.flatMap((gate, at) => [begun(at + 1), gate, ended(at + 1, more)].flat());
const outputs = (details, more) =>
  rounds(
    details.map((detail) => failed(detail)),
    more,
  );
const report = (digest) => failed("", { kind: "junit", name: "report", failing: { count: 1, digest } });
const resumed = (settings) => ({ type: "resumed", mode: "runner", settings: { ...SETTINGS, ...settings } });
const fold = (settings, events) => {
  const run = runOf({ ...SETTINGS, ...settings }, events);
  return [run, laneOf(run, "")] as const;
};

test.each([
  ["a stall", {}, iterations(5, { idle: true }), "would have stalled"],
  ["a stall at the lowest limit", { stall_limit: 1 }, iterations(1, { idle: true }), "would have stalled"],
  ["two of three attempts", {}, [STORY, ...iterations(2)], "last attempt"],
  ["one of three attempts, with three agents", THREE, [STORY, ...iterations(1)], "2 attempts left"],
  ["three refused claims", {}, outputs(["a", "b", "c"], { claimed: true }), "claims were refused"],
  ["the same output", {}, outputs(["a", "a", "a"]), "same failures"],
  ["the same output but for times", {}, outputs(["a (1.2ms)", "a (13ms)", "a (2 s)"]), "same failures"],
  ["the same failing tests", {}, rounds(["a", "b", "c"].map((text) => [failed(text), report("x")])), "same failures"],
  ["the second of three agents stuck", THREE, [TAKEN_OVER, ...outputs(["a", "a", "a"])], "same failures"],
])("the next agent takes over after %s", (_what, settings, events, reason) => {
  expect(reasonToEscalate(...fold(settings, events))).toContain(reason);
});

const RED = { type: "baseline", red: ["t"] };

test.each([
  ["without the flag", { escalate: false }, outputs(["a", "a", "a"])],
  ["in a session", { mode: "session" }, outputs(["a", "a", "a"])],
  ["short of a stall", {}, iterations(4, { idle: true })],
  ["after one of three attempts", {}, [STORY, ...iterations(1)]],
  ["for a story's only attempt", { max_attempts: 1 }, [STORY]],
  ["twice for one last attempt", THREE, [STORY, ...iterations(2), TAKEN_OVER, begun(3), ended(3, { excused: true })]],
  ["after two refused claims", {}, outputs(["a", "b"], { claimed: true })],
  ["after free retries", {}, outputs(["a", "a", "a"], { claimed: true, excused: true })],
  ["while the failures change", {}, outputs(["3 failed", "2 failed", "1 failed"])],
  ["while other tests fail", {}, rounds(["x", "y", "z"].map(report))],
  ["where every round is a claim", { proof: "off" }, [RED, ...outputs(["a", "b", "c"], { claimed: true })]],
  ["from the last agent", {}, [TAKEN_OVER, ...outputs(["a", "a", "a"])]],
  ["for what the agent before did", THREE, [...outputs(["a", "a", "a"]), TAKEN_OVER, ...outputs(["a"])]],
])("no agent takes over %s", (_what, settings, events) => {
  expect(reasonToEscalate(...fold(settings, events))).toBeUndefined();
});

test.each([
  ["a resume", resumed({}), 1],
  ["a resume with other agents", resumed({ agent: "codex,pi" }), 0],
  ["a follow-up", { ...resumed({}), followUp: { id: "F1", title: "", text: "", sources: [] } }, 0],
  ["the next story", STORY, 0],
  ["a rollback", { type: "rolled-back", iteration: 0 }, 0],
])("after %s, the work is with the agent at", (_what, event, level) => {
  expect(escalationOf(...fold({}, [TAKEN_OVER, event])).level).toBe(level);
});

test("only the last agent's stall ends the run", () => {
  const idle = iterations(5, { idle: true });
  expect(stalled(...fold({}, idle))).toBeUndefined();
  expect(stalled(...fold({}, [...idle, TAKEN_OVER]))).toBeUndefined();
  expect(stalled(...fold({}, [...idle, TAKEN_OVER, ...idle]))?.status).toBe("stalled");
});
