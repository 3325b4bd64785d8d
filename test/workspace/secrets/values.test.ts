import { expect, test } from "vitest";
import { closingNothing } from "../../../src/common/markdown.ts";
import {
  findSecrets,
  fingerprintOf,
  maskAssignments,
  secretsInFile,
  secretsInVariables,
} from "../../../src/workspace/secrets/values.ts";

const valuesIn = (text) => secretsInFile(".env", text).map(({ value }) => value);

test.each([
  ["API_KEY=sk-live-4f9a1c7e", "sk-live-4f9a1c7e"],
  ['export DB_PASSWORD="correct horse"', "correct horse"],
  ["DB_PASS='hunter2' # the old one", "hunter2"],
  ["API_KEY=sk-live-4f9a1c7e\r\nPORT=1\r\n", "sk-live-4f9a1c7e"],
  ["STRIPE=rk_51Hq8x7Zb2Lm", "rk_51Hq8x7Zb2Lm"],
  ["DATABASE_URL=postgres://app:s3cr3tpw@db:5432/app", "s3cr3tpw"],
  ["HOOK=https://example.com/T0/a1b2c3d4e5f6a7b8c9d0e1", "https://example.com/T0/a1b2c3d4e5f6a7b8c9d0e1"],
  ['{ "client_secret": "GOCSPX-abcdefgh" }', "GOCSPX-abcdefgh"],
  ["-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"],
])("%j holds a secret", (text, value) => {
  expect(valuesIn(text)).toEqual([value]);
});

test.each([
  "PORT=3000",
  "NODE_ENV=production",
  "DB_PASSWORD=postgres",
  "API_URL=https://api.example.com/v2",
  "DATABASE_URL=postgres://postgres:postgres@localhost:5432/app",
  "AWS_REGION=ap-southeast-2",
  "REDIS=redis-1.example.com:6379",
  "SSH_KEY=~/.ssh/id_ed25519",
  "TOKEN=$OTHER_TOKEN",
  "API_KEY=",
])("%j holds none", (text) => {
  expect(valuesIn(text)).toEqual([]);
});

test("of the environment, only variables with a secret's name count", () => {
  const env = { GH_TOKEN: "ghp_4f9a1c7e", GITHUB_SHA: "4f9a1c7e2b8d60354f9a", MAX_TOKENS: "200000" };
  expect(secretsInVariables(env)).toEqual([{ name: "GH_TOKEN", value: "ghp_4f9a1c7e" }]);
});

test("a value is found by its fingerprint, which does not hold it", () => {
  const secret = { name: "API_KEY", value: "sk-live-4f9a1c7e" };
  expect(JSON.stringify(fingerprintOf(secret))).not.toContain("live");
  expect(findSecrets("sk-live-00000000 or (sk-live-4f9a1c7e)", [fingerprintOf(secret)])).toEqual([secret]);
});

test.each([
  ["TOKEN=abc npm test", "TOKEN=[secret] npm test"],
  ['NPM_TOKEN="abc" make', 'NPM_TOKEN="[secret]" make'],
  ["deploy --api-key=abc && test", "deploy --api-key=[secret] && test"],
  ["git clone https://me:abc@example.com/a", "git clone https://me:[secret]@example.com/a"],
  ["TOKEN=$TOKEN PORT=3000 npm test", "TOKEN=$TOKEN PORT=3000 npm test"],
])("%j is masked as %j", (command, masked) => {
  expect(maskAssignments(command)).toBe(masked);
});

test.each([
  ["Fixes #12", "Fixes (#12)"],
  ["closes: acme/app#3.", "closes: (acme/app#3)."],
  ["resolved https://github.com/a/b/issues/7", "resolved (https://github.com/a/b/issues/7)"],
  ["See #12", "See #12"],
])("%j is written as %j", (words, written) => {
  expect(closingNothing(words)).toBe(written);
});
