import { chromium } from "playwright-core";
import { which } from "../../src/process/which.ts";
import { onCleanUp } from "./project.ts";

let browser = null;

/** A page with a context of its own. The browser is slow to start, so it stays until `closeBrowser`. */
export async function browserPage(options = {}) {
  browser ??= await chromium.launch({ executablePath: which("chromium") });
  const page = await browser.newPage(options);
  onCleanUp(() => page.close());
  return page;
}

export async function closeBrowser() {
  await browser?.close();
  browser = null;
}
