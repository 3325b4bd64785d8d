import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Script } from "node:vm";
import { orUndefined } from "../common/errors.ts";
import { cacheFolder } from "../common/home.ts";
import type * as App from "./app.ts";

/** A hash of the bundle, from the build. V8 itself would accept a cache of any source of the same length. */
declare const BUILD: string;

/** Said before the bundle is loaded, since that would fail with a message that names no cause. */
export function oldNodeProblem(): string | undefined {
  const { node } = process.versions;
  return Number.parseInt(node, 10) < 20 ? `Node ${node} is too old. Install Node 20 or later.` : undefined;
}

/**
 * Loads the bundle through a V8 code cache, which halves the hook's time. `remember` saves the cache,
 * and is best called after typical work, when the functions that matter have been compiled.
 */
export function loadApp(name: string): { app: typeof App; remember(): void } {
  const filename = join(__dirname, "app.cjs");
  // Never in the project: a cache is code, and the sandbox must not be able to write it.
  const folder = cacheFolder();
  const path = folder && join(folder, `${name}-${process.version}-${process.arch}`);
  const saved = path ? orUndefined(() => readFileSync(path)) : undefined;
  const cachedData = saved?.toString("latin1", 0, BUILD.length) === BUILD ? saved.subarray(BUILD.length) : undefined;
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, require, filename);
  return {
    app: loaded.exports as typeof App,
    remember() {
      if (!path || (cachedData && !script.cachedDataRejected)) return;
      const temp = `${path}.${process.pid}`;
      orUndefined(() => {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileSync(temp, Buffer.concat([Buffer.from(BUILD), script.createCachedData()]), { flush: true });
        renameSync(temp, path);
      });
      orUndefined(() => rmSync(temp, { force: true }));
    },
  };
}
