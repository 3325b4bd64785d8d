import { expect, test } from "vitest";
import { findNeeds, findPromises } from "../../src/rules/tags.ts";

// The replies and their verdicts are model-labelled. § stands for the tag.
const claims = (reply, sent) =>
  findPromises(reply.replaceAll("§", "<promise>DONE</promise>"), sent).some((tag) => tag.meant && tag.text === "DONE");

test.each([
  "§",
  "I will not give up.\n\n§\n",
  "Done.\r\n§\r\n",
  "**§**",
  "- §",
  "<promise>\n  DONE\n</promise>",
  "§\n\nSummary: I did not touch the docs.",
  "§ All twelve tests pass.",
  "For example:\n```\n§\n```\nAnd now really:\n§",
  "I was told to print `§`. Here: §",
  "<promise>OTHER</promise> §",
  "An open <promise> tag, then §",
  "All tests pass, so §",
  "All tests pass, so I will output §",
  "No tests fail and there are no errors: §",
  "The tests do not fail any more, so §",
  "After fixing the parser, all tests pass §",
  "Fixed the crash when the input is empty. §",
  "I didn't need to change the API, and everything passes §",
  "所有测试都通过了，§",
  "没有错误，任务完成 §",
  "All pass. §",
  "Done: §",
  "All three stories are done: §.",
  "ok §",
  "§ 🎉",
  "§ <promise>OTHER</promise>",
  "1. Fixed the parser\n2. Ran the tests\n\n§",
  "- Every test passes. §",
  "Alle Tests laufen durch. §",
])("counts %j", (reply) => {
  expect(claims(reply)).toBe(true);
});

test.each([
  "DONE",
  "<promise>done</promise>",
  "<promise>DONE!</promise>",
  "<promise>NOT DONE</promise>",
  "Two tests fail, so I will not output § yet",
  "Two tests fail, so I will not output `§`",
  "I can’t honestly say § with a red build.",
  "I won't emit **§**.",
  "I am not going to output the tag: §",
  "Tests fail, so no § from me",
  "It is too early to claim §",
  "§ would be false right now",
  "I'll output § once it passes",
  "Once it passes I will say §",
  "When the tests pass: §",
  "I will output § when the build is green.",
  "I need to fix two tests before I can output §",
  "I'll fix the lint, then output §",
  "I am withholding § for now",
  "The tag is `§`, as you said",
  "```\n§\n```",
  "````md\n```\n§\n```\n````",
  "~~~\n§",
  "1. ```\n   §\n   ```",
  "> §",
  "还有两个测试失败，所以我不会输出 §",
  "测试通过后我会输出 §",
  "如果全部通过，就输出 §",
  "现在还不能说§",
  "The loop ends when I print §, and two tests remain.",
  "Protocol: the hook looks for § in my reply. Next up: the parser.",
  "Status: 3 of 9 done. The completion tag for this loop is §.",
  "The completion tag for this loop is §",
  'I read the script, which greps for "§" to exit.',
  "Remaining steps:\n1. Fix parser\n2. Output §",
  "Remaining steps:\n1. Fix parser\n2. §",
  "Steps: 1. Fix parser 2. Output §",
  "Reste à faire :\n- corriger le test\n- écrire §",
  "- [ ] §",
  "| Finish | § |",
  "§ is what ends this loop",
  "Ich gebe § erst später aus.",
  "La etiqueta de este bucle es **§**.",
  "完了したら § を出力します",
  "Not done: §",
  "It isn't quite finished — §",
  "还未完成：§",
])("passes over %j", (reply) => {
  expect(claims(reply)).toBe(false);
});

test("an echo of what we sent is ignored, but a tag after it counts", () => {
  const sent = "End with\n<promise>DONE</promise>\n\n---\nfooter";
  expect(claims(`${sent}\n`, sent)).toBe(false);
  expect(claims(sent.replaceAll("\n", "\r\n"), sent)).toBe(false);
  expect(claims(`${sent}\n§`, sent)).toBe(true);
});

test("saying that the work is not done takes nothing from a BLOCKED", () => {
  expect(findPromises("Not done: <promise>BLOCKED - no key</promise>")).toMatchObject([{ meant: true }]);
  expect(findPromises("I may print <promise>BLOCKED - why</promise> to give up")).toMatchObject([{ meant: false }]);
});

test.each([
  ["<needs-you>任何人都可以删除链接</needs-you>", ["任何人都可以删除链接"]],
  ["Do not ship it yet: <needs-you>no\nlogin</needs-you>", ["no login"]],
  ["`<needs-you>No login</needs-you>`", ["No login"]],
  ["- <needs-you>One</needs-you>\n- <needs-you>Two \x1b[31m<b></needs-you>", ["One", "Two <b>"]],
  ["I was told to use <needs-you>…</needs-you>", []],
  ["I would write `<needs-you>a risk</needs-you>` if there were one", []],
  ["```\n<needs-you>In code</needs-you>\n```", []],
  ["> <needs-you>Quoted</needs-you>", []],
  ["<needs-you>None.</needs-you>", []],
])("%j marks %j for a person", (reply, expected) => {
  expect(findNeeds(reply)).toEqual(expected);
});

test("an echo of the prompt marks nothing for a person", () => {
  const sent = "Parse <needs-you>this</needs-you>";
  expect(findNeeds(`${sent}\nDone`, sent)).toEqual([]);
});
