import fc from "fast-check";
import { expect, test } from "vitest";
import { eventStream, Reply } from "../../src/agents/reply.ts";
import { ADAPTERS } from "../../src/agents/roster.ts";
import { InputError } from "../../src/common/errors.ts";
import { lastReply, readSession } from "../../src/drivers/claude-code/transcript.ts";
import { parseArgv } from "../../src/options/argv.ts";
import { parseSlash } from "../../src/options/slash.ts";
import { RUNNER_KEYS, SESSION_KEYS } from "../../src/options/table.ts";
import { parsePlan } from "../../src/plans/file.ts";
import { withFlags } from "../../src/plans/marks.ts";
import { storiesInScope } from "../../src/plans/order.ts";
import { findTags } from "../../src/rules/tags.ts";
import { editState, parseState } from "../../src/store/state-format.ts";
import { Project } from "../support/project.ts";
import { THOROUGH } from "../support/thorough.ts";
import { PIECES } from "./pieces.ts";

const RUNS = { seed: 1, numRuns: THOROUGH ? 50_000 : 300 };
const soup = (pieces) =>
  fc
    .array(
      fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, fc.string({ unit: "binary", maxLength: 3 })),
      { maxLength: 25, size: "max" },
    )
    .map((parts) => parts.join(""));

/** The result, or undefined after a refusal. Any other error is a crash. */
function orRefused(action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
}

/** Any JSON, made mostly of the keys and words that a parser looks for. */
function jsonOf(keys, words) {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...words, null, true, false, 0, 7, -1, ""),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 5 }),
    ),
  }));
  return fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 6 });
}

test("arguments", () => {
  const property = fc.property(soup(PIECES.arguments), (raw) => {
    expect(orRefused(() => parseSlash(raw, SESSION_KEYS))?.prompt.length ?? 0).toBeLessThanOrEqual(raw.length);
    orRefused(() => parseArgv(raw.split(" "), RUNNER_KEYS));
  });
  fc.assert(property, RUNS);
});

test("promises: a tag on its own line counts after any text that leaves no fence open", () => {
  const property = fc.property(soup(PIECES.promise), (text) => {
    const last = findTags(`${text}\n<promise>LAST</promise>`, "promise").at(-1);
    expect(last.text).toBe("LAST");
    if (!/```|~~~/.test(text)) expect(last.meant).toBe(true);
  });
  fc.assert(property, RUNS);
});

test("state files: what can be read can be edited", () => {
  const property = fc.property(soup(PIECES.yaml), (head) => {
    const state = orRefused(() => parseState(`---\n${head}\n---\nTask`, "FILE"));
    if (state)
      expect(parseState(editState(state, { iteration: 7, active: false }), "FILE")).toMatchObject({
        prompt: state.prompt,
        settings: state.settings,
        fields: { iteration: 7, active: false },
      });
  });
  fc.assert(property, RUNS);
});

const stories = fc.array(
  jsonOf(
    [
      "id",
      "title",
      "passes",
      "status",
      "dependsOn",
      "dependencies",
      "depends_on_id",
      "type",
      "priority",
      "steps",
      "__proto__",
    ],
    ["A", "B", "done", "deferred", "parent-child", "a: b"],
  ),
  { maxLength: 3 },
);

test.each([
  [
    "plan.json",
    fc.oneof(
      soup(PIECES.json),
      stories.map((value) => JSON.stringify(value)),
    ),
  ],
  [
    "plan.yaml",
    fc.oneof(
      soup(PIECES.yaml).map((text) => `- id: A\n  ${text}`),
      stories.map((value) => JSON.stringify(value)),
    ),
  ],
  ["plan.md", soup(PIECES.markdown)],
  ["plan.markdown", soup(PIECES.headings)],
  ["tags.json", stories.map((tasks) => JSON.stringify({ master: { tasks } }))],
  [
    "issues.jsonl",
    fc.oneof(
      soup(PIECES.json),
      stories.map((all) => all.map((one) => JSON.stringify(one)).join("\n")),
    ),
  ],
])("%s: what can be read can be marked as passed", (name, texts) => {
  const property = fc.property(texts, (text) => {
    const plan = orRefused(() => parsePlan(text, name));
    if (!plan) return;
    const passed = withFlags(plan, new Map(storiesInScope(plan).map(({ id }) => [id, { passes: true }])));
    expect(parsePlan(passed.text, name).stories.map(({ id, passes }) => [id, passes])).toEqual(
      plan.stories.map(({ id, leftOut }) => [id, !leftOut]),
    );
  });
  fc.assert(property, RUNS);
});

const KEYS =
  "type subtype message content text id name input usage input_tokens item part tokens cost error data result is_error role stats status toolCall total_tokens errors operation".split(
    " ",
  );
const WORDS =
  "assistant user result text tool_use message complete error step_finish item.completed turn.completed agent_message queue-operation enqueue".split(
    " ",
  );
const lines = fc
  .array(fc.tuple(fc.constantFrom(...WORDS), jsonOf(KEYS, WORDS)), { maxLength: 4 })
  .map((events) => events.map(([type, rest]) => `${JSON.stringify({ ...rest, type })}\n`).join(""));

test.each(Object.keys(ADAPTERS))("the stream of %s, split anywhere", (name) => {
  const read = (chunks) => {
    const reply = new Reply();
    const stream = eventStream(ADAPTERS[name], (event) => reply.take(event));
    for (const chunk of chunks) stream.write(chunk);
    stream.end();
    return [reply.text, reply.tokens, reply.cost];
  };
  const property = fc.property(lines, fc.nat(200), (text, at) => {
    const bytes = Buffer.from(text);
    expect(read([bytes.subarray(0, at), bytes.subarray(at)])).toEqual(read([bytes]));
    expect(read([bytes])[1]).toBeGreaterThanOrEqual(0);
  });
  fc.assert(property, RUNS);
});

test("transcripts, cut anywhere", () => {
  const project = new Project({}, { git: false });
  const property = fc.property(lines, fc.nat(300), (text, at) => {
    project.write("t.jsonl", `${text}${text.slice(0, at)}`);
    expect(readSession(project.path("t.jsonl"), { "t.jsonl": { offset: 0 } }).tokens).toBeGreaterThanOrEqual(0);
    expect(lastReply(project.path("t.jsonl"))).toBeTypeOf("string");
  });
  fc.assert(property, RUNS);
});
