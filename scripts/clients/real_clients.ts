/** How each client is started without an account, and how it talks to its model. */
import type { ModelApi } from "./mock_model.ts";

type Named = { name?: string };
type Text = string | { text?: string }[];
type RealClient = {
  npmPackage: string;
  /** The package's script for Node, which needs no install script to have run. */
  main: string;
  api: ModelApi;
  /** What its model puts in the fields of `send` that it does not use. */
  unused: object;
  start(url: string, prompt: string, settingsPath: string): { args: string[]; env: Record<string, string> };
};

const KEY = "dummy-key";
const PLACEHOLDERS = { destinationLabel: "", budget: null, metadata: null, waitMs: "0" };
const textOf = (text?: Text) => typeof text === "string" ? text : text?.map((part) => part.text ?? "").join("");

type AnthropicBody = { tools?: Named[]; messages: { content: string | { type: string; content?: Text }[] }[] };
const anthropic: ModelApi<AnthropicBody> = {
  findTool: ({ tools }, tool) => tools?.find(({ name }) => name === `mcp__atto__${tool}`),
  lastResult: ({ messages }) =>
    textOf(
      messages.flatMap(({ content }) => typeof content === "string" ? [] : content)
        .findLast(({ type }) => type === "tool_result")?.content,
    ),
  answer(id, call) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
        { type: "tool_use", id, name: (call.offered as Named).name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text: "Done." }];
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "mock", content: [], usage };
    return [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ];
  },
};

type OpenAiBody = { tools?: (Named & { tools?: Named[] })[]; input: { type: string; output?: Text }[] };
const openAi: ModelApi<OpenAiBody> = {
  findTool({ tools }, tool) {
    const group = tools?.find(({ name }) => name?.startsWith("mcp__atto"));
    return group?.tools?.some(({ name }) => name === tool) ? { namespace: group.name, name: tool } : undefined;
  },
  lastResult: ({ input }) => textOf(input.findLast(({ type }) => type === "function_call_output")?.output),
  answer(id, call) {
    const item = call
      ? { type: "function_call", call_id: id, ...call.offered, arguments: JSON.stringify(call.input) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ];
  },
};

type GoogleBody = {
  tools?: { functionDeclarations?: Named[] }[];
  contents: { parts: { functionResponse?: { response: { output?: string; error?: string } } }[] }[];
};
const google: ModelApi<GoogleBody> = {
  findTool: ({ tools }, tool) =>
    tools?.flatMap((group) => group.functionDeclarations ?? []).find(({ name }) => name === `mcp_atto_${tool}`),
  lastResult({ contents }) {
    const last = contents.flatMap(({ parts }) => parts).findLast((part) => part.functionResponse)?.functionResponse;
    return last?.response.output ?? last?.response.error;
  },
  answer(id, call) {
    // Gemini CLI offers `wait_for_previous` on every tool, and passes it on to the server.
    const functionCall = call &&
      { id, name: (call.offered as Named).name, args: { ...call.input, wait_for_previous: true } };
    const parts = [functionCall ? { functionCall } : { text: "Done." }];
    return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
  },
};

/** By the names that `connect` takes. */
export const REAL_CLIENTS: Record<string, RealClient> = {
  "claude-code": {
    npmPackage: "@anthropic-ai/claude-code",
    main: "cli-wrapper.cjs",
    api: anthropic,
    unused: PLACEHOLDERS,
    start: (url, prompt) => ({
      args: ["--print", prompt, "--allowedTools", "mcp__atto"],
      env: {
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        ENABLE_TOOL_SEARCH: "false",
        MCP_TIMEOUT: "120000",
      },
    }),
  },
  codex: {
    npmPackage: "@openai/codex",
    main: "bin/codex.js",
    api: openAi,
    unused: PLACEHOLDERS,
    start(url, prompt) {
      const settings = [
        'model="mock"',
        'model_provider="mock"',
        `model_providers.mock={name="mock", base_url="${url}/v1", env_key="MOCK_KEY", wire_api="responses"}`,
        "mcp_servers.atto.required=true",
        "mcp_servers.atto.startup_timeout_sec=120",
        'mcp_servers.atto.default_tools_approval_mode="approve"',
      ];
      const args = ["exec", "--skip-git-repo-check", ...settings.flatMap((setting) => ["-c", setting]), prompt];
      return { args, env: { MOCK_KEY: KEY } };
    },
  },
  gemini: {
    npmPackage: "@google/gemini-cli",
    main: "bundle/gemini.js",
    api: google,
    // Gemini CLI itself refuses a value of the wrong type.
    unused: { destinationLabel: "", budget: "", metadata: {} },
    start(url, prompt, settingsPath) {
      const security = { auth: { selectedType: "gemini-api-key" } };
      Deno.writeTextFileSync(
        settingsPath,
        JSON.stringify({ ...JSON.parse(Deno.readTextFileSync(settingsPath)), security }),
      );
      return {
        args: ["--prompt", prompt, "--model", "gemini-2.5-flash", "--yolo"],
        env: {
          GOOGLE_GEMINI_BASE_URL: url,
          GEMINI_API_KEY: KEY,
          GEMINI_CLI_TRUST_WORKSPACE: "true",
        },
      };
    },
  },
};
