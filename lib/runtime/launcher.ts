const POLL_MS = 200;
const KILLED = 137;

/**
 * The npm command's launcher cannot pass on SIGKILL, and whoever sends that expects the paying to stop. So this process
 * ends as abruptly once its launcher is no longer its parent. On Windows, Node ends its children by itself.
 */
export function endWithLauncher(): void {
  const pid = Deno.env.get("ATTO_LAUNCHER_PID");
  if (pid === undefined) return;
  // Our own children have another parent.
  Deno.env.delete("ATTO_LAUNCHER_PID");
  Deno.unrefTimer(setInterval(() => Deno.ppid === Number(pid) || Deno.exit(KILLED), POLL_MS));
}
