export const MAX_MESSAGE_BYTES = 1024 * 1024;
export const MAX_REQUESTS_IN_FLIGHT = 1024;
/** The JSON-RPC error for a request past that limit. */
export const SERVER_BUSY = {
  code: -32000,
  message: `Up to ${MAX_REQUESTS_IN_FLIGHT} requests can run at once. Nothing was done: retry when some have finished.`,
};
