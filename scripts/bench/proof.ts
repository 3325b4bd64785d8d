import assert from "node:assert/strict";
import { CLAIM, Project, RALPH } from "../../test/support/project.ts";
import { median, node, ratio } from "./measure.ts";

interface Event {
  type: string;
  at: string;
  kind?: string;
  ms?: number;
}

/** For each claim, the time from its check to the proof's result, less the checks that ran in between. */
function proofTimes(events: Event[]): number[] {
  const times: number[] = [];
  let began = 0;
  for (const { type, kind, at, ms = 0 } of events) {
    if (type === "gate" && kind === "verify") began = Date.parse(at);
    if (type === "trial") began += ms;
    if (type === "gate" && kind === "proof") times.push(Date.parse(at) - began);
  }
  return times;
}

/** 30,000 files of dependencies in 500 MB, as in a large JavaScript project. */
export async function proof(): Promise<void> {
  const project = new Project({ ".gitignore": "node_modules\n", "lib.sh": "", "test/run.sh": ". ./lib.sh\n" });
  for (let at = 0; at < 30_000; at++) {
    project.write(`node_modules/p${at % 1000}/d${at % 3}/f${at}.js`, "x".repeat(at % 10 ? 4000 : 130_000));
  }
  // Each claim needs a replay and a canary, and each but the last is asked about a new stub.
  const edit = "echo : >> test/run.sh; date +%N > node_modules/cache";
  const agent = project.agent(`${edit}; echo '# TODO: implement' > stub$N.sh; ${CLAIM}`);
  const copies: number[] = [];
  const claims: number[][] = [];
  for (let round = 0; round < 5; round++) {
    project.sh("sync");
    const began = performance.now();
    project.sh("cp -a node_modules ../copy");
    copies.push(performance.now() - began);
    project.sh("rm -r ../copy; sync");
    const run = node(project, [RALPH, "run", "Work", ...agent, "--verify", "sh test/run.sh", "--max-iterations", "4"]);
    assert.equal(run.status, 0);
    claims.push(proofTimes(await project.events()));
  }
  const [first, later] = [claims.map(([time = 0]) => time), claims.flatMap((times) => times.slice(1))];
  ratio("proof's first claim, less its checks / cp -a", [median(first), median(copies)], { most: 1.5 });
  ratio("a later claim / cp -a", [median(later), median(copies)], { most: 0.3 });
}
