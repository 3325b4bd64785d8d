// Prints how many type errors there are, or no number at all if tsc did not get as far as the types.
import { spawnSync } from "node:child_process";

const { status, stdout } = spawnSync("node_modules/.bin/tsc", ["--noEmit", "--pretty", "false"], { encoding: "utf8" });
const errors = stdout?.match(/^.*\berror TS\d+/gm) ?? [];
// One syntax error hides all the rest, and so does a fault in the configuration, or a crash.
const isEarly = (error) => /error TS(1[0-4]\d\d|[56]\d{3}|18003)$/.test(error) && !/TS(6133|6196)$/.test(error);
if (errors.some(isEarly) || (status !== 0 && !errors.length) || status === null || status > 2) {
  console.error(stdout || "tsc crashed");
  process.exit(2);
}
console.log(stdout);
console.log(`METRIC errors=${errors.length}`);
