// The vault's handle on the supervisor, the child process in which sandboxes run as Workers.
//
// It is a process because no permission keeps a Worker from the standard streams and other pipes of its own process,
// and the vault's are the owner's terminal. It also means that a sandbox shares no memory with a key, and that running
// out of memory does not end the vault.

import { splitLines } from "../core/lines.ts";
import { sourceCommandLine } from "../core/owner_command.ts";
import { plainText } from "../core/plain_text.ts";
import { readFrames, toFrame } from "./frames.ts";

const MAX_LOG_LINE_BYTES = 4096;

/** `start` lists the URLs whose hosts the new Worker may reach. */
export type Order = { worker: number } & ({ start: string[] } | { message: unknown });
export type Report = { worker: number } & ({ ended: true; refused?: true } | { message: unknown });

export type Listener = { onMessage(message: unknown): void; onEnd(wasRefused?: true): void };

export type Supervisor = Disposable & {
  /** Returns the function that sends the new sandbox a message. */
  startSandbox(urls: string[], listener: Listener): (message: unknown) => void;
};

/** The child gets pipes for all three streams and a session of its own, so it has no terminal and gets no Ctrl+C. */
export function startSupervisor([command, ...args] = supervisorCommand()): Supervisor {
  const child = new Deno.Command(command!, { args, stdin: "piped", stdout: "piped", stderr: "piped", detached: true })
    .spawn();
  const orders = child.stdin.getWriter();
  const listeners = new Map<number, Listener>();
  let workers = 0;
  let hasEnded = false;

  // A write fails only when the child has gone, which the end of its reports announces.
  const send = (order: Order) => void orders.write(toFrame(order)).catch(() => {});
  const endWorker = (worker: number, refused?: true) => {
    listeners.get(worker)?.onEnd(refused);
    listeners.delete(worker);
  };
  const end = () => {
    if (hasEnded) return;
    hasEnded = true;
    try {
      child.kill("SIGKILL");
    } catch {
      // It has exited already.
    }
    orders.close().catch(() => {});
    for (const worker of listeners.keys()) endWorker(worker);
  };
  const readReports = async () => {
    for await (const report of readFrames<Report>(child.stdout)) {
      if ("message" in report) listeners.get(report.worker)?.onMessage(report.message);
      else endWorker(report.worker, report.refused);
    }
  };
  readReports().then(end, end);
  copyLog(child.stderr).catch(() => {});

  return {
    startSandbox(urls, listener) {
      const worker = ++workers;
      listeners.set(worker, listener);
      if (hasEnded) queueMicrotask(() => endWorker(worker));
      send({ worker, start: urls });
      return (message) => send({ worker, message });
    },
    [Symbol.dispose]: end,
  };
}

/** Control characters are escaped, so that a sandbox cannot redraw the terminal. */
async function copyLog(stream: ReadableStream<Uint8Array>): Promise<void> {
  for await (const line of splitLines(stream, MAX_LOG_LINE_BYTES)) {
    console.error("%s", `atto-mcp sandbox: ${plainText("text" in line ? line.text : line.head)}`);
  }
}

export function supervisorCommand(): string[] {
  return [...Deno.build.standalone ? [Deno.execPath()] : sourceCommandLine(), "--supervisor"];
}
