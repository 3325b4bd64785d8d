// Builds dist/, a whole plugin by itself, and docs/options.md.
// The npm script is not named "build": npm would then install every dev dependency for `npm install -g GIT-URL`, and fail.
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build, type Plugin } from "esbuild";
import { optionsPage } from "./options-page.ts";

/** gray-matter loads js-yaml for its default engine, which we replace. */
const withoutJsYaml: Plugin = {
  name: "without-js-yaml",
  setup(bundler) {
    bundler.onResolve({ filter: /^js-yaml$/ }, () => ({ path: "js-yaml", namespace: "stub" }));
    bundler.onLoad({ filter: /./, namespace: "stub" }, () => ({
      contents: "exports.safeLoad = exports.safeDump = () => {}",
    }));
  },
};

function write(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { hook: "src/hook/entry.ts", session: "src/hook/handle.ts", ralph: "src/cli/main.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  lineLimit: 500,
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  define: { "import.meta.url": "__filename" },
  legalComments: "none",
  metafile: true,
  plugins: [withoutJsYaml],
  logOverride: { "direct-eval": "silent" },
});

write("dist/ralph.cjs", `#!/usr/bin/env node\n${readFileSync("dist/ralph.cjs", "utf8")}`);
for (const path of ["hooks/hooks.json", "bin/ralph"])
  write(`dist/${path}`, readFileSync(path, "utf8").replaceAll("/dist/", "/"));
for (const path of ["commands", ".claude-plugin/plugin.json", "LICENSE"])
  cpSync(path, `dist/${path}`, { recursive: true });
for (const path of ["dist/ralph.cjs", "dist/bin/ralph"]) chmodSync(path, 0o755);

const bundled = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...bundled].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name));
  const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  return `== ${name} ==\n\n${file ? readFileSync(`${folder}/${file}`, "utf8").replaceAll("\r", "").trim() : license}\n`;
});
write("dist/THIRD-PARTY-LICENSES", licences.join("\n"));
write("docs/options.md", optionsPage());
