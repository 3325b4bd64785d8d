import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) });
try {
  const page = await browser.newPage();
  await page.goto(new URL("index.html", import.meta.url).href);
  await page.getByRole("button", { name: "Add one" }).click({ clickCount: 2 });
  assert.equal(await page.locator("output").textContent(), "2", "two clicks should show 2");
} finally {
  await browser.close();
}
