import assert from "node:assert/strict";
import listing from "../../lib/tools/generated/listing.json" with { type: "json" };
import { connect, ERAS, FAKE_SERVER } from "./clients.ts";

for (const era of ERAS) {
  Deno.test(`a ${era} client is served from a Worker without permissions`, async ({ step }) => {
    await using session = await connect(era, FAKE_SERVER, { name: `agent\u001b\n${"x".repeat(100)}` });
    const { client, call } = session;
    const state = async () => (await call("wallet_lock")).structuredContent.result;

    await step("it learns the server's name, instructions and tools", async () => {
      assert.deepEqual(client.getServerVersion(), { name: "atto", version: "1.2.3" });
      assert.equal(client.getInstructions(), listing.instructions);
      assert.deepEqual(session.tools, listing.tools);
      assert.deepEqual((await state()).granted, []);
    });

    await step("a result comes as structured content and as the same JSON text", async () => {
      const reply = await call("journal_list");
      const result = {
        items: [],
        spent: { raw: "0", atto: "0" },
        input: { limit: 25, brief: true },
        client: `agent${"x".repeat(57)}`,
      };
      assert.deepEqual(reply.structuredContent, { result });
      assert.deepEqual(reply.content, [{ type: "text", text: JSON.stringify({ result }) }]);
      assert.equal(reply.isError, undefined);
      assert.deepEqual((await call("representative_weight", { address: "a" })).structuredContent, { result: null });
      assert.deepEqual((await call("watch_list")).structuredContent, { result: [] });
    });

    await step("failures come in the envelope, and unforeseen ones lose their text", async () => {
      const reply = await call("wallet_status");
      const error = { code: "INVALID_STATE", message: "Damaged.", details: { table: "grant" } };
      assert.deepEqual([reply.isError, reply.structuredContent], [true, { error }]);
      assert.deepEqual((await call("journal_list", { limit: 0 })).structuredContent.error.details.fields, ["limit"]);
      const unforeseen = await call("doctor");
      assert.equal(unforeseen.structuredContent.error.code, "OPERATION_FAILED");
      assert.doesNotMatch(JSON.stringify(unforeseen), /own words/);
    });

    await step("an unknown tool is a protocol error", async () => {
      for (const name of ["approve", "constructor"]) await assert.rejects(call(name), { code: -32602 });
    });

    await step("an attached image follows the text", async () => {
      const { content } = await call("wallet_freeze");
      assert.deepEqual(content.slice(1), [{ type: "image", mimeType: "image/png", data: "iVBORw==" }]);
    });

    await step("progress arrives in order, and cancelling aborts the call's signal", async () => {
      const controller = new AbortController();
      const seen = [];
      const onprogress = ({ progress, message }) => seen.push([progress, message]) === 2 && controller.abort();
      await assert.rejects(call("watch_stop", { id: "600000" }, { onprogress, signal: controller.signal }));
      assert.deepEqual(seen, [[1, "first"], [2, "second"]]);
      await state();
      assert.equal((await state()).aborted, 1);
    });

    await step("an oversized call is refused and the next one is served", async () => {
      await assert.rejects(call("journal_list", { cursor: "x".repeat(2 ** 21) }), { code: -32600 });
      assert.deepEqual((await call("watch_list")).structuredContent, { result: [] });
    });

    await step("a resource is the reply of its tool", async () => {
      const { resources } = await client.listResources();
      assert.deepEqual(resources.map(({ name }) => name), ["status", "limits", "activity", "balances", "invoices"]);
      const { contents } = await client.readResource({ uri: "atto-mcp://activity" });
      assert.deepEqual(JSON.parse(contents[0].text).result.input, { limit: 25, brief: true });
      await assert.rejects(client.readResource({ uri: "atto-mcp://status" }), /Damaged/);
      await assert.rejects(client.readResource({ uri: "atto-mcp://phrase" }), /not found/i);
    });

    await step("a prompt takes its arguments as plain text on one line", async () => {
      const { prompts } = await client.listPrompts();
      assert.deepEqual(prompts[0].arguments.map(({ required }) => required), [true, false, false]);
      const { messages } = await client.getPrompt({
        name: "pay_someone",
        arguments: { recipient: "$& {{amount}}\nB" },
      });
      assert.match(messages[0].content.text, /^Recipient: \$& \{\{amount\}\} B\nAmount: the amount that/m);
      await assert.rejects(client.getPrompt({ name: "pay_someone" }), { code: -32602 });
      await assert.rejects(client.getPrompt({ name: "other" }), { code: -32602 });
    });

    await step("a client without elicitation is never asked", async () => {
      const reply = await call("message_verify", { message: "", address: "a", signature: "0".repeat(128) });
      assert.equal(reply.structuredContent.result.asked, false);
    });
  });
}
