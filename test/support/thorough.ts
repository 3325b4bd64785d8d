/** `npm run test:crashes` tries every seed and every long count. `npm test` tries a few. */
export const THOROUGH = process.env.npm_lifecycle_event === "test:crashes";
