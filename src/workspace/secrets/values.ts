// Which values are secrets, and how to find one again in a text.

import { digest } from "../../common/text.ts";

const MASK = "[secret]";

export interface Secret {
  /** The variable or the file that it came from. */
  name: string;
  value: string;
}

/** Enough to know a value when it is seen again, in another process, without keeping it. */
export interface Fingerprint {
  name: string;
  start: string;
  length: number;
  digest: string;
}

const SECRET_WORDS = "TOKEN|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|API_?KEY";
const SECRET_NAME = new RegExp(`${SECRET_WORDS}|(^|[_.-])(KEY|PASS|PAT|AUTH|SALT|DSN)$|[a-z]Key$`, "i");
const PLAIN_NAME = /(^|_)(ENV|MODE|REGION|MODEL|HOST|PORT|NAME|USER|EMAIL|VERSION|LEVEL|DIR|PATH|FILE|TYPE)$/i;
const USUAL = /^(password|changeme|postgres|development|production|localhost|undefined|[\d.:]{1,11})$/i;
const PLACE = /^(~|\.{0,2})\/[a-z_.-]+(\/|$)|^[\w.+-]+@[\w-]+\.[\w.]+$|^([a-z\d-]+\.)+[a-z]+(:\d+)?$|^\$[{(A-Z]/;
const ADDRESS = /^[\w+:-]+:\/\/(?:[^\s:/@]*:([^\s/]+)@)?\S*$/;
const ASSIGNMENT = /([A-Za-z_][\w.-]*)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(\S+))/g;
const IN_COMMAND = new RegExp(
  String.raw`((?<![\w-])(?:[A-Z\d_]*(?:${SECRET_WORDS}|_KEY|_PASS)=|--[a-z-]*(?:token|secret|password|api-key)=|Authorization: (?:Bearer|token) )["']?|\b[a-z]+://[^\s:/@]*:(?=[^\s/]+@))(?![$[])([^\s"'@;&|\x60]+)`,
  "g",
);

/** In a withheld file any value may be one, unless it is a port, a mode, a host or the like. */
export function secretsInFile(file: string, text: string): Secret[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(([, name = "", double, single, bare]) =>
    (double ?? single ?? bare ?? "").split(/\\n/).flatMap((value) => secretsOf(name, value)),
  );
  // The lines of a key.
  const bare = text.match(/^[\w+/-]{20,}={0,2}(?=\r?$)/gm)?.filter(looksRandom) ?? [];
  return [...assigned, ...bare.slice(0, 100).map((value) => ({ name: file, value }))];
}

export function secretsInVariables(env: Record<string, string | undefined>): Secret[] {
  const isSecret = ([name, value = ""]: [string, string?]) => SECRET_NAME.test(name) || ADDRESS.exec(value)?.[1];
  return Object.entries(env)
    .filter(isSecret)
    .flatMap(([name, value = ""]) => value.split(/\r?\n/).flatMap((line) => secretsOf(name, line)));
}

export function secretsInCommand(command: string): Secret[] {
  const values = [...command.matchAll(IN_COMMAND)].map(([, , value = ""]) => value);
  return values.filter(isTelling).map((value) => ({ name: "a command", value }));
}

function secretsOf(name: string, value: string): Secret[] {
  const address = ADDRESS.exec(value);
  if (address?.[1]) return isTelling(address[1]) ? [{ name, value: address[1] }] : [];
  // A webhook's address is its key.
  if (address) return /\w{16,}/.test(value) && looksRandom(value) ? [{ name, value }] : [];
  if (PLAIN_NAME.test(name) || PLACE.test(value) || value.startsWith("-----")) return [];
  return (SECRET_NAME.test(name) ? isTelling(value) : looksRandom(value)) ? [{ name, value }] : [];
}

/** A short or a common value would be found in ordinary code. */
function isTelling(value: string): boolean {
  return value.length >= (/\d/.test(value) ? 6 : 8) && !USUAL.test(value);
}

function looksRandom(value: string): boolean {
  return /^\S{12,}$/.test(value) && /\d/.test(value) && /[a-z]/i.test(value);
}

export function fingerprintOf({ name, value }: Secret): Fingerprint {
  return { name, start: value.slice(0, 2), length: value.length, digest: digest(value) };
}

export function findSecrets(text: string, fingerprints: readonly Fingerprint[]): Secret[] {
  const found: Secret[] = [];
  for (const fingerprint of fingerprints) {
    const { name, start, length } = fingerprint;
    for (let at = text.indexOf(start); at >= 0 && at + length <= text.length; at = text.indexOf(start, at + 1)) {
      const value = text.slice(at, at + length);
      if (digest(value) === fingerprint.digest) found.push({ name, value });
    }
  }
  return found;
}

export function maskValues(text: string, values: readonly string[]): string {
  const longestFirst = values.toSorted((a, b) => b.length - a.length);
  return longestFirst.reduce((masked, value) => masked.replaceAll(value, MASK), text);
}

/** TOKEN=… and its kin, whatever the value. */
export function maskAssignments(text: string): string {
  return text.replace(IN_COMMAND, `$1${MASK}`);
}
