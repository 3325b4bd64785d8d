// Whole runs to report on. Each returns its project.
import { pathToFileURL } from "node:url";
import { sharedPage } from "../support/browser.ts";
import { fakeAgent, says } from "../support/fake-agent.ts";
import { MEET } from "../support/plans.ts";
import { CLAIM, DONE, Project, plan, story } from "../support/project.ts";

const TOKEN_TEST = `. src/token.sh
test "$(refresh 0)" -gt 0
`;
const FIXED = `LIFETIME=3600

refresh() {
  echo $(($1 + LIFETIME))
}
`;
const NEW_TEST = `test "$(refresh 7)" -gt 7
`;
const costing = (text, dollars) => says(text, { total_cost_usd: dollars, usage: { input_tokens: dollars * 100_000 } });

/** A false claim, a weakened test, and then the fix. */
export async function fix() {
  const project = new Project({
    "src/token.sh": "refresh() {\n  echo $1\n}\n",
    "test/token.sh": TOKEN_TEST,
    "../aside/fixed": FIXED,
    "../aside/test": TOKEN_TEST + NEW_TEST,
  });
  fakeAgent(
    project,
    "claude",
    costing(`That looks fine to me.\n\n${DONE}`, 0.31),
    `sed -i 's/-gt 0/-ge 0/' test/token.sh\n${costing(`The test was too strict.\n\n${DONE}`, 0.94)}`,
    `cp $ASIDE/fixed src/token.sh; cp $ASIDE/test test/token.sh
${costing(`refresh() now extends the expiry. I assumed that a token lasts one hour.\n\n${DONE}`, 0.52)}`,
  );
  await project.ralph("run", "Fix token refresh", "--verify", "sh test/token.sh");
  return project;
}

/** A and D pass. B breaks the check in its worktree and gives up, and C waits for it. */
export async function parallelPlan() {
  const project = new Project({
    "prd.json": plan(
      story("A", { title: "Store a priority with each task", verify: ["test -f src/A.js"] }),
      story("B", { title: "Send a reminder for urgent tasks" }),
      story("C", { title: "Let users mute reminders", dependsOn: ["B"] }),
      story("D", { title: "Filter the list by priority", dependsOn: ["A"] }),
    ),
    "check.sh": "test ! -f broken",
  });
  const step = `${MEET}; mkdir -p src; echo "export const $STORY = true;" > src/$STORY.js
if test $STORY = B; then
  until test -d $ASIDE/call-3; do sleep 0.05; done
  touch broken; echo '<promise>BLOCKED - the mail service needs a key</promise>'
else echo "Added src/$STORY.js."; ${CLAIM}; fi`;
  await project.ralph("run", project.agent(step), "--parallel", "2", "--verify", "sh check.sh");
  return project;
}

export async function climb() {
  const project = new Project({ errors: "120\n", "count.sh": "cat errors" });
  const steps = [96, 101, 71, "none", 71, 0].map((score) => `echo ${score} > errors; echo Tried one`);
  const score = ["--lower-score", "sh count.sh", "--target-score", "0"];
  await project.ralph("run", "Fix the type errors", project.agent(...steps), score);
  return project;
}

/** Nothing is ever claimed. One check turns red at `turn`, and the other is red throughout. */
export async function longRun(iterations, turn) {
  const project = new Project({ count: "0\n" });
  const checks = ["--verify", `test $(cat count) -lt ${turn}`, "--verify", "test -f done"];
  const agent = project.agent("echo $N > count; echo Still working");
  await project.ralph("run", "Port the parser", agent, checks, "--max-iterations", `${iterations}`);
  return project;
}

/** The project's report, in the browser's one tab. */
export async function opened(project) {
  const { stdout, text, code } = await project.ralph("report");
  if (code) throw new Error(text);
  const page = await sharedPage();
  await page.goto(pathToFileURL(stdout.trim()).href);
  return page;
}
