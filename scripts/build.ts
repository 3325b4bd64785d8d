// Builds dist/, a whole plugin by itself, and the pages of options and of test runners.
// The npm script is not named "build": npm would then install every dev dependency for `npm install -g GIT-URL`, and fail.

import { createHash } from "node:crypto";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { writeManifest } from "./manifest.ts";
import { optionsPage } from "./options-page.ts";
import { runnersPage } from "./runners-page.ts";

/** Parts of our libraries that we do not use, and that are slow to load. */
const UNUSED: Record<string, string> = {
  // gray-matter's default engine, which we replace.
  "js-yaml": "exports.safeLoad = exports.safeDump = () => {}",
  // markdown-it's links and entities. We read only its blocks.
  entities: "exports.decodeHTMLStrict = (text) => text",
  "linkify-it": "exports.LinkifyIt = class {}",
  // proper-lockfile's clean-up on signals. We handle those, and a stale lock expires.
  "signal-exit": "module.exports = () => {}",
};
const leaveOutUnused: Plugin = {
  name: "leave-out-unused",
  setup(bundler) {
    bundler.onResolve({ filter: /^[a-z]/ }, ({ path }) => (path in UNUSED ? { path, namespace: "unused" } : undefined));
    bundler.onLoad({ filter: /./, namespace: "unused" }, ({ path }) => ({ contents: UNUSED[path] }));
  },
};

function write(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

rmSync("dist", { recursive: true, force: true });
const common: BuildOptions = {
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  minify: true,
  lineLimit: 500,
  platform: "node",
  target: "node20",
  legalComments: "none",
};
const { metafile } = await build({
  ...common,
  entryPoints: ["src/boot/app.ts"],
  mainFields: ["module", "main"],
  // Both load sooner: yaml's ES modules, and the file system without graceful-fs's patches.
  alias: { yaml: "./node_modules/yaml/browser/index.js", "graceful-fs": "node:fs" },
  define: { "import.meta.url": "__filename" },
  // The loader calls this function. Wrapping the text there would copy all of it.
  banner: { js: "(function (module, require, __filename) {" },
  footer: { js: "})" },
  // A vm.Script has no import().
  supported: { "dynamic-import": false },
  metafile: true,
  plugins: [leaveOutUnused],
  logOverride: { "direct-eval": "silent" },
});
// ASCII loads fastest, and esbuild leaves other characters in regular expressions.
const ascii = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
const app = readFileSync("dist/app.cjs", "utf8").replace(/[\x80-\uffff]/g, ascii);
write("dist/app.cjs", app);
const hash = createHash("sha256").update(app).digest("hex").slice(0, 16);
await build({ ...common, entryPoints: ["src/boot/hook.ts", "src/boot/ralph.ts"], define: { BUILD: `"${hash}"` } });

// The host reads a mod's source to list what it uses, so that is not minified.
const mod = await build({
  entryPoints: ["src/drivers/claude-code/mod/mod.ts"],
  bundle: true,
  format: "esm",
  platform: "neutral",
  legalComments: "none",
  write: false,
});
write("dist/hooks/mod.js", mod.outputFiles[0]?.text ?? "");
for (const path of ["hooks/hooks.json", "bin/ralph"])
  write(`dist/${path}`, readFileSync(path, "utf8").replaceAll("/dist/", "/"));
for (const path of ["commands", "LICENSE"]) cpSync(path, `dist/${path}`, { recursive: true });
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
writeManifest(".");
write("docs/reference/options.md", optionsPage());
write("docs/reference/runners.md", runnersPage());
