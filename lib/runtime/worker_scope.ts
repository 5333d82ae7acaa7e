// Each Worker under the supervisor imports this, to give up what Deno's permissions do not cover.

// These reach the disk without asking for permission.
for (const name of ["caches", "CacheStorage", "Cache", "localStorage"]) {
  for (let scope = globalThis; scope; scope = Object.getPrototypeOf(scope)) Reflect.deleteProperty(scope, name);
}
// The supervisor's stdout carries its messages.
console.log = console.info = console.debug = console.error;
