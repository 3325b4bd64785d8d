import assert from "node:assert/strict";
import { test } from "node:test";
import { slugify } from "../slugify.mjs";

test("lowers the case", () => assert.equal(slugify("Hello"), "hello"));
test("joins words with dashes", () => assert.equal(slugify("a b,  c"), "a-b-c"));
