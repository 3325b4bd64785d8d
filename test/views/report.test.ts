import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { browserPage } from "../support/browser.ts";
import { fakeAgent, says } from "../support/fake-agent.ts";
import { needs } from "../support/needs.ts";
import { CLAIM, DONE, Project, plan, story, until } from "../support/project.ts";

const HOSTILE = `</pre><img src=x onerror="document.title='owned'"><script>document.title='owned'</script> @everyone \`\`\` \x1b]0;owned\x07${"wide".repeat(60)}`;

async function night() {
  const project = new Project({
    "prd.json": plan(story("A", { title: HOSTILE }), story("B")),
    "../aside/hostile": HOSTILE,
  });
  fakeAgent(
    project,
    "claude",
    `cp $ASIDE/hostile page.html\n${says(`${HOSTILE}\n\n`)}\n${says(DONE, { total_cost_usd: 0.25 })}`,
    says("<verdict>SHIP</verdict> Reads well"),
    says("<promise>BLOCKED - need a key</promise>"),
  );
  const run = await project.ralph("run", "--verify", "true", "--reviewer", "claude:other");
  return { project, run };
}

needs("chromium")(
  "the page leads with the verdict, keeps text as text, and suits a phone, the dark and a keyboard",
  async () => {
    const { project } = await night();
    const path = (await project.ralph("report")).stdout.trim();
    const page = await browserPage({ viewport: { width: 360, height: 700 } });
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(pathToFileURL(path).href);
    expect(await page.locator("h1, h2").allTextContents()).toEqual([
      "Blocked",
      "Needs you",
      "Stories",
      "Cost per iteration",
      "Timeline",
    ]);
    expect(await page.locator(".needs").innerText()).toMatch(
      /B is set aside on the branch ralph-blocked\/.*need a key/,
    );
    for (const key of ["Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    expect(await page.locator("details").nth(1).innerText()).toMatch(
      /<script>[\s\S]*SHIP\s+Reads well[\s\S]*\+<\/pre><img/,
    );
    expect([await page.locator("img, script").count(), requests.length]).toEqual([0, 1]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect([light, await background()]).toEqual(["rgb(252, 252, 250)", "rgb(21, 24, 27)"]);
    expect(project.sh("git status --porcelain")).toBe("M progress.txt");
  },
);

test("agents' text stays text in Markdown and in every terminal view", async () => {
  const { project, run } = await night();
  const { stdout } = await project.ralph("report", "--markdown");
  expect(stdout).toMatch(/\*\*Blocked\*\*[\s\S]*- \[x\] A: &lt;\/pre>[\s\S]*- \[ \] B/);
  expect(stdout).not.toMatch(/<img|@everyone/);
  const views = await Promise.all(
    [["log"], ["status"], ["diff", "1"], ["plan"], ["plan", "--json"]].map((args) => project.ralph(args)),
  );
  for (const { text } of [run, ...views])
    expect([text.includes("\x1b"), text.includes("\x07"), text.length > 100]).toEqual([false, false, true]);
});

test("status --line, status --watch and log --follow keep up with a loop, and end with it", async () => {
  const project = new Project();
  expect((await project.ralph("status", "--line")).stdout).toBe("");
  project.start("run", "Go", project.agent(`until test -f $ASIDE/go; do sleep 0.1; done; echo Last words; ${CLAIM}`));
  await until(() => project.prompts.length);
  expect((await project.ralph("status", "--line")).stdout).toMatch(/^ralph \w{4} running · iteration 1 of 50 · .*\n$/);
  const [watch, follow] = [project.start("status", "--watch"), project.start("log", "--follow")];
  await until(() => watch.output.stdout && follow.output.stdout);
  project.write("../aside/go", "");
  expect((await watch.done).stdout).toMatch(/running[\s\S]*completed/);
  expect((await follow.done).stdout).toMatch(
    /^[\d:]{8} Run \w+ started: Go\n[\s\S]*Iteration 1 of 50\n.*│ Last words[\s\S]*Ended as completed/,
  );
});
