export const NPM = Deno.build.os === "windows" ? "npm.cmd" : "npm";

/** Runs a program and returns what it printed. It throws if the program fails. */
export async function execute(command: string, args: string[], options: { cwd?: string } = {}): Promise<string> {
  const { success, code, stdout } = await new Deno.Command(command, { ...options, args, stderr: "inherit" }).output();
  if (!success) throw new Error(`${command} ${args[0]} ended with code ${code}.`);
  return new TextDecoder().decode(stdout).trim();
}

/** A temporary folder that goes when its scope ends. */
export function scratchFolder(): Disposable & { path: string } {
  const path = Deno.makeTempDirSync({ prefix: "atto-build-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
