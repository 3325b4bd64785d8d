// npm run bench [-- NAME…]. Every ratio compares two things measured in this one run.
import { cpus } from "node:os";
import { cleanUp } from "../../test/support/project.ts";
import * as claims from "./claims.ts";
import * as hook from "./hook.ts";
import * as inputs from "./inputs.ts";
import * as proof from "./proof.ts";
import * as runner from "./runner.ts";

const wanted = process.argv.slice(2);
console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const [name, bench] of Object.entries({ ...hook, ...runner, ...proof, ...claims, ...inputs })) {
  if (!wanted.length || wanted.includes(name)) await bench().finally(cleanUp);
}
