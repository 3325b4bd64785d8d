import { expect, test } from "vitest";
import { findTags } from "../../src/rules/tags.ts";

// The replies and their verdicts are model-labelled. § stands for the tag.
const claims = (reply, sent) =>
  findTags(reply.replaceAll("§", "<promise>DONE</promise>"), "promise", sent).some(
    (tag) => tag.meant && tag.text === "DONE",
  );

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
])("passes over %j", (reply) => {
  expect(claims(reply)).toBe(false);
});

test("an echo of what we sent is ignored, but a tag after it counts", () => {
  const sent = "End with\n<promise>DONE</promise>\n\n---\nfooter";
  expect(claims(`${sent}\n`, sent)).toBe(false);
  expect(claims(sent.replaceAll("\n", "\r\n"), sent)).toBe(false);
  expect(claims(`${sent}\n§`, sent)).toBe(true);
});
