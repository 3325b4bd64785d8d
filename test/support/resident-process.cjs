// Runs one built entry point after another, each with new modules, and its own folder, environment and standard files.
// Only the compiled code is kept. A command ends as a process does: when it has nothing left to wait for.
const fs = require("node:fs");
const { basename, dirname, join } = require("node:path");
const vm = require("node:vm");
const { withLaunchers } = require("./launcher.cjs");

const CHANNEL = 3;
const kept = new Map();
/** What the bundle gets in place of Node's modules, for the command that is running. */
let forBundle;

function keep(key, make) {
  if (!kept.has(key)) kept.set(key, make());
  return kept.get(key);
}

const BUNDLE_OR_CACHE = /^(app\.cjs$|(hook|ralph)-v\d)/;

/** What src/boot/load.ts gets in place of Node's modules, so that the bundle is read and compiled once. */
const FOR_LOADER = {
  "node:fs": {
    ...fs,
    readFileSync(path, encoding) {
      const name = basename(String(path));
      const read = () => fs.readFileSync(path, encoding);
      return BUNDLE_OR_CACHE.test(name) ? keep(name, read) : read();
    },
  },
  "node:vm": {
    Script: class {
      constructor(source, { filename }) {
        const bundle = keep(filename, () => vm.runInThisContext(source, { filename }));
        this.runInThisContext = () => (module, _require, path) =>
          bundle(module, (name) => forBundle[name] ?? require(name), path);
      }
    },
  },
};

function runEntry(file) {
  const compile = () =>
    vm.compileFunction(fs.readFileSync(file, "utf8").replace(/^#!.*/, ""), ["require", "__dirname"]);
  keep(file, compile)((name) => FOR_LOADER[name] ?? require(name), dirname(file));
}

function receive() {
  const buffer = Buffer.alloc(4096);
  const chunks = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    const size = fs.readSync(CHANNEL, buffer);
    if (!size) process.exit(0);
    chunks.push(Buffer.from(buffer.subarray(0, size)));
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}

function begin({ file, args, cwd, env, streams }) {
  // A file that is opened gets the lowest free number.
  for (const [number, name] of ["stdin", "stdout", "stderr"].entries()) {
    fs.closeSync(number);
    fs.openSync(join(streams, name), number ? "a" : "r");
  }
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  forBundle = { "node:child_process": withLaunchers(streams) };
  process.chdir(cwd);
  process.argv = [process.execPath, file, ...args];
  process.once("beforeExit", finish);
  setImmediate(runEntry, file);
}

function finish(code) {
  process.emit("exit", code);
  process.exitCode = undefined;
  for (const event of ["exit", "SIGINT", "SIGTERM", "SIGHUP"]) process.removeAllListeners(event);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error");
  fs.writeSync(CHANNEL, String(code));
  begin(receive());
}

begin(receive());
