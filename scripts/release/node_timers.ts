// Part of the binary: scripts/bundle.ts puts this in place of the global of the same name.

export { setTimeout } from "node:timers";
