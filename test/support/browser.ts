import { chromium } from "playwright-core";
import { which } from "../../src/process/which.ts";
import { onCleanUp } from "./project.ts";

export async function browserPage(options = {}) {
  const browser = await chromium.launch({ executablePath: which("chromium") });
  onCleanUp(() => browser.close());
  return browser.newPage(options);
}
