import { toAddress } from "../../protocol/address.ts";
import { parsePositiveAmount, RAW_PER_ATTO, toAmount } from "../../protocol/amount.ts";
import { AttoError } from "../../core/errors.ts";
import { parseDestination } from "../../protocol/payment_uri.ts";
import { openEndpoints } from "../../runtime/endpoints.ts";
import { currentProfile, requireWallet } from "../../vault/owner_api.ts";
import { usageError } from "../arguments.ts";
import type { Command, Output } from "../command.ts";
import type { Context } from "../context.ts";
import { atto } from "../views/values.ts";

const USUAL_RAW = 100n * RAW_PER_ATTO;

export const commands: Command[] = [{
  words: "faucet",
  summary: "Pay play money from outside, on the playground",
  details: "It needs `--playground`. It pays the wallet's first address unless you give another, or an invoice's " +
    "link. The amount is in ATTO, and without one it pays what the link asks, or 100.",
  operands: ["[ADDRESS|LINK]", "[AMOUNT]"],
  examples: ["--playground faucet 25", '--playground faucet "atto://…?amount=2000000000"'],
  run: faucet,
}];

async function faucet(context: Context): Promise<Output> {
  const { operands } = context;
  const [to, typedAmount] = operands.length === 1 && /^\s*[\d.]/.test(operands[0]!)
    ? [undefined, ...operands]
    : operands;
  const link = to === undefined ? undefined : parseDestination(to);
  const amountRaw = typedAmount === undefined ? link?.amountRaw ?? USUAL_RAW : parsePositiveAmount(typedAmount, "ATTO");
  const onlyPlay = usageError("Only the playground has a faucet. Run `atto-mcp --playground faucet`.");
  if (!context.choice.playground) throw onlyPlay;
  const vault = await context.vault();
  const profile = await currentProfile(vault);
  const wallet = requireWallet(profile);
  if (wallet.store !== "play") throw onlyPlay;
  const address = link?.address ?? toAddress(wallet.publicKey);

  await using closing = new AsyncDisposableStack();
  const { endpoints } = closing.adopt(await openEndpoints(vault.directory, profile), (opened) => opened.close());
  const body = JSON.stringify({ address, amountRaw: `${amountRaw}` });
  const headers = { "content-type": "application/json" };
  const response = await fetch(`${endpoints.nodeUrl}/faucet`, {
    method: "POST",
    headers,
    body,
    signal: context.signal,
  });
  const { hash, message } = await response.json();
  if (!response.ok) throw new AttoError("INVALID_AMOUNT", message);
  return {
    result: { hash, address, amount: toAmount(amountRaw) },
    text: `Sent ${atto(amountRaw)} of play money to ${address}\n` +
      "A running server receives it by itself, and so does `atto-mcp --playground wallet receive`.",
  };
}
