#!/usr/bin/env node
import { loadApp } from "./load.ts";

const argv = process.argv.slice(2);
const { app, remember } = loadApp("ralph");
app.cli().then(async ({ main }) => {
  process.exitCode = await main(argv);
  if (argv[0] === "run" && !argv.includes("--dry-run") && process.exitCode !== 2) remember();
});
