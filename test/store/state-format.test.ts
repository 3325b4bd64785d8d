import fc from "fast-check";
import { expect, test } from "vitest";
import { decode } from "../../src/common/encoding.ts";
import { editState, parseState, renderState } from "../../src/store/state-format.ts";
import { SAVED_AS } from "../support/variants.ts";

const file = (head, body = "Task") => `---\nrun_id: "k3x9"\n${head}\n---\n\n${body}\n`;
const parse = (text) => parseState(text, "FILE");

test("any prompt, promise and command survive writing and editing", () => {
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom("---", "\n", "\r\n", '"', "\\", "#", ": ", " "),
      fc.string({ unit: "grapheme", maxLength: 1 }),
    ),
  });
  const filled = text.filter((value) => value.trim() && !value.includes("\0"));
  const property = fc.property(filled, filled, (prompt, check) => {
    const first = parse(renderState({ active: true, iteration: 1, run_id: "a", verify: [check] }, prompt));
    const second = parse(editState(first, { iteration: 2, notify: check }));
    expect(second).toMatchObject({ prompt, fields: { iteration: 2, verify: [check], notify: check } });
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("an edit changes only its values", () => {
  const before = file("# mine\niteration:   9 # why\nmine: [a,b ,  007]\nverify:\n- one\n- two\nactive:\nlast: 'x'");
  expect(editState(parse(before), { iteration: 10, verify: ["three"], active: false, stall_limit: 2 })).toBe(
    file(
      "# mine\niteration: 10 # why\nmine: [a,b ,  007]\nverify:\n  - \"three\"\nactive: false\nlast: 'x'\nstall_limit: 2",
    ),
  );
});

test.each(SAVED_AS)("reads a file saved as %s", (_name, save) => {
  const state = parse(decode(save(file('max_iterations: 7\ncompletion_promise: "FINI é"', "Café\n---\nnext"))).text);
  expect(state).toMatchObject({
    prompt: "Café\n---\nnext",
    settings: { max_iterations: 7, completion_promise: ["FINI é"] },
  });
  expect(parse(editState(state, { iteration: 2 })).prompt).toBe(state.prompt);
});

test.each([
  ['max_iterations: "20"', { max_iterations: 20 }],
  ["max-iterations:\t20  ", { max_iterations: 20 }],
  ["completion_promise: “DONE”", { completion_promise: ["DONE"] }],
  ["completion_promise: 1.10", { completion_promise: ["1.10"] }],
  ["completion_promise: null", {}],
  ["verify: true", { verify: ["true"] }],
  ["no_checkpoints: Yes", { no_checkpoints: true }],
])("%s", (line, settings) => {
  expect(parse(file(line)).settings).toEqual(settings);
});

test.each([
  [
    file("max_iterations: lots"),
    'FILE, line 3, max_iterations: "lots" is not a whole number. Write, for example, max_iterations: 20.',
  ],
  [file("a: 1\nmax_iteration: 5"), "line 4, max_iteration: not a setting. Write max_iterations"],
  [file("active: true\nactive: false"), "line 4, active: given twice"],
  [file("completion_promise: a: b"), "line 3, completion_promise: not valid YAML"],
  [file("active: true", ""), "has no prompt"],
  ["---js\n{ a: process.exit(1) }\n---\nTask", "line 1: the file must begin with a line of ---"],
  ["---\nactive: true\nTask", "never closed"],
])("explains %j", (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test.each([
  ['"say "hi""', ['say "hi"']],
  ['"C:\\new\\d"', ["C:\\new\\d"]],
  ['"ends in \\"', ["ends in \\"]],
  ['"two\nlines"', ["two lines"]],
  ['"null"', undefined],
  ["null", undefined],
])("the bash plugin's completion_promise: %s", (written, meaning) => {
  const state = parse(
    `---\nactive: true\niteration: 4\nsession_id: \nmax_iterations: 0\ncompletion_promise: ${written}\nstarted_at: "2026-01-01T00:00:00Z"\n---\n\nTask\n`,
  );
  expect(state.settings.completion_promise).toEqual(meaning);
  expect(parse(editState(state, { run_id: "a", session_id: "s" })).fields).toEqual({
    ...state.fields,
    run_id: "a",
    session_id: "s",
  });
});
