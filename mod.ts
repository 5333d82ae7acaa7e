// The library, for Deno in a checkout. The installed package exports lib/library/generated/, which is built from it.

export * from "./lib/library/wallet.ts";
export * from "./lib/library/x402.ts";
export * from "./lib/library/x402_client.ts";
