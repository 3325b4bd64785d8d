import { afterEach } from "vitest";
import { cleanUp } from "./project.ts";

afterEach(cleanUp);
