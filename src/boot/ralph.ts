#!/usr/bin/env node
import { loadApp, oldNodeProblem } from "./load.ts";

const argv = process.argv.slice(2);
const problem = oldNodeProblem();
if (problem) {
  console.error(`ralph: ${problem}`);
  process.exit(argv[0] === "doctor" ? 1 : 2);
}
const { app, remember } = loadApp("ralph");
app.cli().then(async ({ main }) => {
  process.exitCode = await main(argv);
  if (argv[0] === "run" && !argv.includes("--dry-run") && process.exitCode !== 2) remember();
});
