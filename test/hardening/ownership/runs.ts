import { CLAIM, plan, RALPH, story } from "../../support/project.ts";
import { withGitHub } from "../../support/worktree.ts";
import { ACTS, userSaves } from "./acts.ts";
import { checkoutOf, filesIn } from "./look.ts";
import { Scene, Turn } from "./scene.ts";
import { beginProject, commitProject, SHAPES } from "./shapes.ts";

export const KINDS = {
  "a task": {},
  "a task in a worktree": { worktree: true },
  "a task in a subfolder of a worktree": { worktree: true, subfolder: true },
  "a plan": { plan: true },
  "a parallel plan": { plan: true, parallel: true },
  "a plan in a worktree": { plan: true, worktree: true },
  "a climb": { climb: true },
  "a climb with a noisy score": { climb: true, noisy: true },
  "a climb in a subfolder": { climb: true, subfolder: true },
  "a climb in a worktree": { climb: true, worktree: true },
};

export const hasBranch = (kind) => Boolean(kind.worktree || kind.plan);

/** What the agent ends on, from its second turn. */
export const ENDINGS = {
  completed: CLAIM,
  blocked: "echo '<promise>BLOCKED - I need a decision</promise>'",
  capped: "echo 'There is more to do.'",
};

function addScore(scene, [first, second, third]) {
  scene.write("score.txt", "1000\n");
  // Each attempt overwrites the last one's score, so these are in no record.
  first.write("score.txt", "800\n", {});
  second.write("score.txt", "5800\n", {});
  third.write("score.txt", "100\n", {});
  const noisy = [
    'echo >> "$ASIDE/measured"',
    // The old score is back after the first attempt only while the two are measured in turns.
    'if grep -q 1000 score.txt && test -d "$ASIDE/began-first" && ! test -f "$ASIDE/user-saved"; then',
    scene.kind.noisy && userSaves(scene),
    "fi",
    'echo $(($(cat score.txt) + $(wc -l < "$ASIDE/measured") % 3))',
  ];
  scene.write("score.sh", scene.kind.noisy ? `${noisy.join("\n")}\n` : "cat score.txt\n");
  scene.flags.push("--lower-score", "sh score.sh", "--target-score", "200");
}

/** A turn acts once. Called again, as after a doubt, the agent only repeats its last words. */
function scriptOf(turn, lastWords) {
  return `if mkdir "$ASIDE/began-${turn.name}" 2> /dev/null; then
(
set -e
${turn.lines.join("\n")}
touch "$ASIDE/ended-${turn.name}"
) 2>> "$ASIDE/errors"
fi
${lastWords}`;
}

function agentFor(scene, [first, second, third], ending) {
  const { project, kind } = scene;
  if (kind.plan) {
    const byStory = `if test "$STORY" = first; then\n${scriptOf(first, CLAIM)}\nelse\n${scriptOf(second, ENDINGS[ending])}\nfi`;
    return project.agent(byStory);
  }
  const opening = scriptOf(first, ENDINGS.capped);
  if (!kind.climb) return project.agent(opening, scriptOf(second, ENDINGS[ending]));
  if (ending === "completed") return project.agent(opening, scriptOf(second, ENDINGS.capped), scriptOf(third, CLAIM));
  return project.agent(opening, scriptOf(second, ENDINGS[ending]));
}

function argumentsFor(scene, turns, { ending, pr }) {
  const { kind } = scene;
  // A plan's cap leaves room for each story to be asked about its doubts.
  const enough = kind.plan ? 8 : 4;
  return [
    "run",
    kind.plan ? ["--prd", "prd.json"] : ["Do the work", "--completion-promise", "COMPLETE"],
    kind.worktree ? "--worktree" : [],
    kind.parallel ? ["--parallel", "2"] : [],
    pr ? "--pr" : [],
    ["--max-iterations", String(ending === "capped" ? 2 : enough)],
    ["--verify", scene.check],
    scene.flags,
    agentFor(scene, turns, ending),
  ].flat();
}

async function setUp(example) {
  const scene = new Scene(KINDS[example.kind]);
  const turns = ["first", "second", "third"].map((name) => new Turn(scene, name));
  beginProject(scene);
  for (const name of example.shapes) SHAPES[name].make(scene);
  if (scene.kind.plan) scene.write("prd.json", plan(story("first"), story("second")));
  if (scene.kind.climb) addScore(scene, turns);
  for (const [index, names] of [example.firstTurn, example.secondTurn].entries()) {
    const turn = turns[index];
    turn.write(`src/${turn.name}.txt`);
    for (const name of names) ACTS[name].make(scene, turn);
  }
  commitProject(scene);
  const pulls = example.pr ? await withGitHub(scene.project) : [];
  for (const step of scene.later) step();
  return { scene, turns, pulls };
}

/** Plays a case from start to `ralph clean`, and returns all that a user could have seen on the way. */
export async function play(example) {
  const { scene, turns, pulls } = await setUp(example);
  const { project } = scene;
  const ralph = (...args) =>
    project.spawn(process.execPath, [RALPH, ...args], { cwd: project.path(scene.folder) }).done;
  const seen = { example, scene, project, pulls };
  seen.outside = filesIn(project.path("../outside"));
  seen.atStart = checkoutOf(project, project.dir);

  seen.run = await ralph(...argumentsFor(scene, turns, example));
  seen.turns = turns.filter((turn) => project.has(`../aside/began-${turn.name}`));
  const broken = seen.turns.find((turn) => !project.has(`../aside/ended-${turn.name}`));
  if (broken) throw new Error(`The agent's ${broken.name} turn failed: ${project.read("../aside/errors")}`);
  if (!project.has("../aside/user-saved")) scene.meanwhile = undefined;
  seen.afterRun = checkoutOf(project, project.dir);

  if (seen.turns.length > 0) {
    [seen.status] = JSON.parse((await ralph("status", "--json")).stdout);
    const workplace = scene.kind.subfolder ? `${seen.status.dir}/..` : seen.status.dir;
    seen.workAfterRun = checkoutOf(project, workplace);
    if (hasBranch(scene.kind)) seen.tip = project.sh(`git rev-parse ${seen.status.branch}`);
    [seen.diff, seen.report] = await Promise.all([ralph("diff", "--all"), ralph("report", "--markdown")]);
    if (example.rollback !== undefined) {
      seen.rollback = await ralph("rollback", String(example.rollback));
      seen.workAfterRollback = checkoutOf(project, workplace);
    }
  }
  seen.clean = await ralph("clean");
  seen.atEnd = checkoutOf(project, project.dir);
  return seen;
}
