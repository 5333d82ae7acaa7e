/** What asks this program to stop. Windows has no SIGTERM. */
export const STOP_SIGNALS: Deno.Signal[] = ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"];
