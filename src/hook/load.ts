import { join } from "node:path";
import type * as App from "./handle.ts";

export function loadApp(): typeof App {
  return require(join(__dirname, "session.cjs"));
}
