// Preloaded into each test file. A test that fails often leaves a call in flight, whose rejection nobody awaits. Deno
// would abandon the file for that, which crashes the runner inside libSQL before it has said why the test failed.

// Profiles that a test opens in this process would otherwise leave their high-water marks in the developer's home.
// Test files share one environment, and the first to start makes the folder.
if (!Deno.env.has("ATTO_TEST_RUN")) {
  Deno.env.set("ATTO_TEST_RUN", "1");
  Deno.env.set("XDG_STATE_HOME", Deno.makeTempDirSync({ prefix: "atto-test-state-" }));
}

const strays = [];

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  strays.push(event.reason);
});

Deno.test.afterEach(async () => {
  // A rejection counts as unhandled only once the current task has ended.
  await new Promise((resolve) => setTimeout(resolve));
  if (strays.length > 0) throw new AggregateError(strays.splice(0), "Rejections that nothing awaited");
});
