// Our own git commands read and act the same, whatever the user has configured. Filters, identity and remotes stay theirs.

import { devNull } from "node:os";

/** Since git 2.54 a hook may be named in the configuration, where core.hooksPath does not reach. */
const HOOK_EVENTS = [
  "reference-transaction",
  "post-index-change",
  "post-checkout",
  "pre-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "pre-merge-commit",
  "post-merge",
  "post-rewrite",
  "pre-auto-gc",
];

const NO_HOOKS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
];

const PLAIN_OUTPUT = [
  ...["ui", "diff", "grep", "status", "branch"].map((part) => `color.${part}=false`),
  "column.ui=never",
  "core.quotePath=false",
  "i18n.logOutputEncoding=UTF-8",
  "grep.lineNumber=false",
  "grep.column=false",
  "log.showSignature=false",
  "log.follow=false",
  "diff.noprefix=false",
  "diff.mnemonicPrefix=false",
  "diff.srcPrefix=a/",
  "diff.dstPrefix=b/",
  "diff.relative=false",
  "diff.submodule=short",
  "diff.suppressBlankEmpty=false",
];

const PLAIN_ACTS = [
  "core.safecrlf=false",
  "merge.verifySignatures=false",
  "merge.autoStash=false",
  "merge.ff=true",
  "rerere.enabled=false",
  "apply.whitespace=nowarn",
  "submodule.recurse=false",
];

export const OWN_SETTINGS = [...NO_HOOKS, ...PLAIN_OUTPUT, ...PLAIN_ACTS].flatMap((setting) => ["-c", setting]);
