// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/wallet.ts by scripts/build_library.ts. Do not edit.
/// <reference lib="esnext.disposable" />
/**
 * A wallet for your own Node or Deno program, with an agent's rights. It is an MCP client of a server that it starts as
 * a child process, or of a running service, so the keys never enter your process.
 *
 * @example
 * await using wallet = await openWallet({ playground: true });
 * const { total } = await wallet.call("balances_get", {});
 *
 * @module
 */
import type { Inputs, Results } from "../../tools/generated/shapes.ts";
export type ToolName = keyof Inputs;
export type Input<Name extends ToolName> = Inputs[Name];
export type Result<Name extends ToolName> = Results[Name];
export type WalletOptions = {
    /** Give at most one of `dataDir`, `profile` and `playground`. With none, the default profile opens. */
    dataDir?: string;
    profile?: string;
    playground?: boolean;
    /** Names your program in the audit. */
    client?: string;
    /** The agent whose grant and records it has. With none, it is the agent `default`. */
    agent?: string;
    /** Holds every payment to this budget. */
    budget?: string;
    /** Also does what a server does by itself: receive, and keep work ready. */
    background?: boolean;
    /** "core" offers only the everyday tools, which suits a model better than all of them. */
    tools?: "core" | "all";
};
/** A running `atto-mcp serve`. The token says which agent you are, and the service decides all else. */
export type ServiceOptions = {
    url: string | URL;
    token: string;
    /** Allows `http://` beyond loopback, because the network between is private. */
    allowHttp?: boolean;
    /** Names your program in the audit. */
    client?: string;
};
export type CallOptions = {
    /** Ends the wait, and rejects with the signal's reason. A payment that was already signed may still confirm. */
    signal?: AbortSignal;
};
/** A tool, in the form that agent frameworks take. */
export type WalletTool = {
    name: ToolName;
    description: string;
    /** JSON Schema. */
    inputSchema: {
        type: "object";
        properties?: Record<string, unknown>;
        required?: string[];
        [keyword: string]: unknown;
    };
    annotations: {
        readOnlyHint?: boolean;
        destructiveHint?: boolean;
        idempotentHint?: boolean;
        openWorldHint?: boolean;
    };
    /** Takes a model's arguments as they came. A long result comes in pages, as it does for an MCP client. */
    call(input?: unknown, options?: CallOptions): Promise<unknown>;
};
export type EmbeddedWallet = AsyncDisposable & {
    /** Resolves with the tool's result, or throws an `AttoError` with its code. Inputs with defaults may be left out. */
    call<Name extends ToolName>(name: Name, input?: Partial<Input<Name>>, options?: CallOptions): Promise<Result<Name>>;
    tools: WalletTool[];
    /** What `ExactAttoClient` pays with. */
    x402: {
        sign(input: Input<"x402_sign">): Promise<Result<"x402_sign">>;
        finish(input: Input<"x402_finish">): Promise<Result<"x402_finish">>;
    };
    /** How to use the tools safely, for a model's system prompt. */
    instructions: string;
    /** Stops the server, or leaves the service. An open wallet keeps your program running. */
    close(): Promise<void>;
};
/** A tool's failure, with the `code`, `message` and `details` that the server gave. */
export declare class AttoError extends Error {
    readonly name = "AttoError";
    readonly code: string;
    readonly details?: Record<string, unknown>;
    constructor(code: string, message: string, options?: {
        details?: Record<string, unknown>;
        cause?: unknown;
    });
}
export declare function openWallet(options?: WalletOptions | ServiceOptions): Promise<EmbeddedWallet>;
