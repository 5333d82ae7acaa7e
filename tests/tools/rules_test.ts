import assert from "node:assert/strict";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/server/validators/ajv";
import { TOOLS } from "../../lib/tools/generated/catalogue.ts";
import { COMMANDS } from "../../lib/tools/generated/commands.ts";
import listing from "../../lib/tools/generated/listing.json" with { type: "json" };
import { validateInput } from "../../lib/tools/validate.ts";

const ORIGINAL_BYTES = 22_171;

const { tools, instructions, resources, prompts } = listing;
const namesWhere = (holds) => Object.keys(TOOLS).filter((name) => holds(TOOLS[name])).sort();

Deno.test("all that a model reads of the tools is smaller than it was for the original's 36", () => {
  const read = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const sizeBytes = new TextEncoder().encode(instructions + JSON.stringify(read)).length;
  assert.ok(sizeBytes < ORIGINAL_BYTES, `${sizeBytes} bytes`);
});

Deno.test("schema roots are plain objects, and inputs need no reference resolved", () => {
  for (const { name, inputSchema, outputSchema } of tools) {
    for (const schema of [inputSchema, outputSchema]) {
      assert.equal(schema.type, "object", name);
      assert.ok(!["oneOf", "anyOf", "allOf", "$ref"].some((word) => word in schema), name);
    }
    assert.equal(inputSchema.additionalProperties, false, name);
    assert.doesNotMatch(JSON.stringify(inputSchema), /\$ref/, name);
  }
});

Deno.test("every output schema admits a failure and refuses a wrong result", () => {
  const ajv = new AjvJsonSchemaValidator();
  for (const { name, outputSchema } of tools) {
    const check = ajv.getValidator(outputSchema);
    assert.ok(check({ error: { code: "A", message: "b", details: { c: 1 } } }).valid, name);
    assert.ok(!check({ error: { code: "A" } }).valid && !check({ result: "text" }).valid, name);
    assert.equal(JSON.stringify(outputSchema).includes("addressLabels"), TOOLS[name].names !== "none", name);
  }
});

Deno.test("every tool has all four hints, and none that only reads is destructive or needs spend access", () => {
  for (const { name, annotations } of tools) {
    assert.deepEqual(Object.keys(annotations), ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"]);
    if (annotations.readOnlyHint) assert.ok(!annotations.destructiveHint && TOOLS[name].access !== "spend", name);
    if (TOOLS[name].capabilities.includes("node")) assert.ok(annotations.openWorldHint, name);
  }
});

Deno.test("access is what the owner is told it is", () => {
  assert.deepEqual(
    namesWhere(({ access }) => access === "spend"),
    [
      "invoice_refund",
      "message_sign",
      "paid_fetch",
      "representative_change",
      "send",
      "send_batch",
      "terms_accept",
      "wallet_configure",
      "x402_finish",
      "x402_sign",
    ],
  );
  for (const name of Object.keys(TOOLS).filter((name) => /^(address_(?!list)|invoice_c|receive)/.test(name))) {
    assert.equal(TOOLS[name].access, "receive", name);
  }
  assert.deepEqual(namesWhere(({ duringReset }) => duringReset), ["doctor", "wallet_status"]);
});

Deno.test("no tool does the owner's work, takes a secret or waits past 40 s", () => {
  for (const { name, inputSchema: { properties } } of tools) {
    assert.doesNotMatch(name, /approve|reject|import|backup|reset|unlock|unfreeze/);
    assert.doesNotMatch(Object.keys(properties).join(), /phrase|password|mnemonic|secret|private/i, name);
    if (properties.waitMs) assert.deepEqual([properties.waitMs.minimum, properties.waitMs.maximum], [0, 40_000], name);
  }
});

Deno.test("descriptions, instructions and prompts name only tools that exist", () => {
  const texts = [instructions, ...tools.map((tool) => tool.description), ...prompts.map((prompt) => prompt.template)];
  const mentioned = texts.join(" ").match(/\b[a-z]+_[a-z]+\b/g);
  assert.deepEqual(mentioned.filter((name) => !(name in TOOLS)), []);
});

Deno.test("a resource is a valid call of a tool that only reads", () => {
  for (const { tool, input } of resources) {
    validateInput(tool, input);
    assert.ok(tools.find(({ name }) => name === tool).annotations.readOnlyHint, tool);
    assert.equal(TOOLS[tool].access, "read-only");
  }
});

Deno.test("a prompt uses exactly its arguments", () => {
  for (const prompt of prompts) {
    assert.deepEqual(prompt.template.match(/\{\{.*?\}\}/g), prompt.arguments.map(({ name }) => `{{${name}}}`));
  }
});

Deno.test("commands are unambiguous, and their examples use real flags", () => {
  for (const { tool, words, inputs, example } of COMMANDS) {
    const longer = COMMANDS.filter((other) => words.every((word, at) => other.words[at] === word));
    assert.deepEqual(longer.map((other) => other.tool), [tool]);
    const flags = inputs.map(({ flag }) => `--${flag}`);
    const all = [...flags, "--json", "--help", "--version", "--data-dir", "--profile", "--playground"];
    assert.equal(new Set(all).size, all.length, tool);
    for (const flag of example.match(/--[\w-]+/g) ?? []) assert.ok(flags.includes(flag), `${tool} ${flag}`);
  }
  assert.deepEqual(namesWhere(({ session }) => !session).filter((name) => !COMMANDS.some((c) => c.tool === name)), []);
});

Deno.test("the core set can pay, buy, get paid and stop, and serves every resource", () => {
  const core = namesWhere(({ sets }) => sets.includes("core"));
  assert.ok(core.length <= 20, `${core.length} tools`);
  for (const name of ["send", "paid_fetch", "wallet_freeze", ...resources.map(({ tool }) => tool)]) {
    assert.ok(core.includes(name), name);
  }
});

Deno.test("a tool that can replace or remove a label says that it is destructive", () => {
  for (const name of ["labels_set", "labels_remove"]) {
    assert.ok(tools.find((tool) => tool.name === name).annotations.destructiveHint, name);
  }
});

Deno.test("a default or a maximum is in the description, because some clients strip it from a schema", () => {
  const described = (tool, field) => tools.find(({ name }) => name === tool).inputSchema.properties[field].description;
  assert.equal(described("history_list", "timeoutMs"), "Default 3000. Max 30000");
  assert.equal(described("receive", "index"), "Default 0");
  assert.match(described("wallet_configure", "nodeBatchSize"), /Max 1000$/);
  assert.match(described("send", "reason"), /Max 500 characters$/);
});
