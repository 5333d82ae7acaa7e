import type { WorkBenchmark, WorkSpeed } from "../../work/types.ts";
import { plainText } from "../../core/plain_text.ts";
import type { Command } from "../command.ts";
import { table } from "../layout.ts";
import { remark } from "../print.ts";
import { prose } from "../review/prose.ts";
import { wholeNumber } from "../tool_input.ts";

export const commands: Command[] = [{
  words: "work benchmark",
  summary: "Measure how fast this machine finds proof of work",
  details: "It shows the hashes per second and the expected time for a block on LIVE, for the CPU and for the " +
    "GPU, or says why it found no GPU. It needs no wallet.",
  options: { threads: { value: "N", help: "CPU threads. Default one for each core" } },
  examples: ["work benchmark", "--json work benchmark --threads 1"],
  async run(context) {
    const typed = context.text("threads");
    const threads = typed === undefined ? undefined : wholeNumber(typed, "threads");
    const work = (await import("../../work/local_work.ts")).createLocalWork();
    using closing = new DisposableStack();
    closing.defer(() => work.close());
    context.signal.addEventListener("abort", () => work.close());
    if (context.isTerminal) remark("Measuring for a few seconds…");
    const result = await work.benchmark({ threads, network: "LIVE" });
    context.signal.throwIfAborted();
    const { cpu, gpu } = result;
    const rows = [
      row(`CPU, ${cpu.threads} ${cpu.threads === 1 ? "thread" : "threads"}`, cpu),
      ...gpu ? [row("GPU", gpu)] : [],
    ];
    const header = ["Processor", "Hashes a second", "Expected for a LIVE block"];
    return { result, text: `${table(rows, { header, right: [1, 2] })}\n\n${prose(plainText(describeGpu(result)))}` };
  },
}];

function describeGpu({ gpu, noGpu }: WorkBenchmark): string {
  if (!gpu) return `No GPU can be used, so local proof of work runs on the CPU. ${noGpu}`;
  return `The GPU is ${gpu.adapter}.${
    gpu.software ? " It is only software running on the CPU, so it is never used." : ""
  }`;
}

function row(name: string, { hashesPerSecond, expectedSecondsPerBlock }: WorkSpeed): string[] {
  return [name, `${(hashesPerSecond / 1e6).toFixed(1)} million`, `${expectedSecondsPerBlock.toFixed(1)} s`];
}
