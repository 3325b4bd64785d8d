import { chromium } from "playwright-core";
import { which } from "../../src/process/which.ts";
import { onCleanUp } from "./project.ts";

let browser = null;
let shared = null;

/** The browser is slow to start, so it stays until `closeBrowser`. */
async function newPage(options) {
  browser ??= await chromium.launch({ executablePath: which("chromium") });
  return browser.newPage(options);
}

/** The same page each time, since a new one is a new process. */
export async function sharedPage() {
  shared ??= await newPage();
  return shared;
}

/** A page with a context of its own. */
export async function browserPage(options = {}) {
  const page = await newPage(options);
  onCleanUp(() => page.close());
  return page;
}

export async function closeBrowser() {
  await browser?.close();
  browser = null;
  shared = null;
}
