import * as z from "zod/mini";

export const TEXTS = z.array(z.string());
