import { createHash } from "node:crypto";
import { Project } from "../../support/project.ts";

export const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A project being set up for one case, and what the judge must know of it. Paths are from the loop's folder. */
export class Scene {
  project = new Project();
  /** Values that must never be published. */
  secrets = [];
  /** The user's ignored files, by their path from the top, which a fresh checkout is given. */
  ignored = {};
  /** Steps for after the first commit is pushed. */
  later = [];
  check = "sh check.sh";
  checkLines = [];
  flags = [];
  #count = 0;

  constructor(kind) {
    this.kind = kind;
    this.folder = kind.subfolder ? "a/" : "";
  }

  /** The path from the top of the repository. */
  top(path) {
    return this.folder + path;
  }

  /** A content that no other file has, so that it can be looked for anywhere. */
  unique(label) {
    return `${label}, content ${++this.#count}\n`;
  }

  secret() {
    const value = createHash("sha256")
      .update(`secret ${++this.#count}`)
      .digest("base64url")
      .replace(/\W/g, "");
    this.secrets.push(value);
    return value;
  }

  write(path, content = this.unique(path)) {
    this.project.write(this.top(path), content);
    return content;
  }

  writeIgnored(path, content) {
    this.ignored[this.top(path)] = this.write(path, content);
  }

  sh(line) {
    return this.project.sh(`cd ./${this.folder} && ${line}`);
  }
}

/** One turn of the agent: its shell lines, and what they do. */
export class Turn {
  lines = [];
  /** Ordinary work: each path from the top, with its content, or null if it is deleted. */
  changes = {};
  /** Work that a commit cannot hold, as `changes`: it must be saved and undone, but need not be delivered. */
  awkward = {};
  /** Ignored and secret files, as `changes`: they must not be lost, but need not be delivered or undone. */
  leftOut = {};

  constructor(scene, name) {
    this.scene = scene;
    this.name = name;
  }

  run(line) {
    this.lines.push(line);
  }

  /** `record` is one of the three above; pass {} for a file that may be thrown away. */
  write(path, content = this.scene.unique(path), record = this.changes) {
    this.run(`mkdir -p "$(dirname ${quote(`./${path}`)})"`);
    this.run(`printf %s ${quote(content)} > ${quote(`./${path}`)}`);
    record[this.scene.top(path)] = content;
  }

  delete(path) {
    this.run(`rm ${quote(`./${path}`)}`);
    this.changes[this.scene.top(path)] = null;
  }

  link(path, target) {
    this.run(`ln -s ${quote(target)} ${quote(path)}`);
    this.changes[this.scene.top(path)] = target;
  }

  commit(path) {
    this.run(`git add -f ${path}`);
    this.run(`git commit -q --no-verify -m 'Work on ${path}' ${path}`);
  }

  /** Adds code with which the check passes only while a file holds a word. */
  dependOn(path, word = "content") {
    this.write(`src/${path.replace(/\W/g, "_")}.needs`, `${word} ${path}\n`);
  }
}
