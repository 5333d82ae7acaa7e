import { untilAborted } from "../../core/clock.ts";
import { plainText } from "../../core/plain_text.ts";
import { LIVE_GATEWAY } from "../../protocol/network.ts";
import { openEndpoints } from "../../runtime/endpoints.ts";
import { openProfile } from "../../runtime/open_profile.ts";
import { DRAIN_MS, startFacilitator } from "../../service/facilitator.ts";
import { currentProfile } from "../../vault/owner_api.ts";
import { networkId } from "../../x402/scheme.ts";
import { usageError } from "../arguments.ts";
import type { Command } from "../command.ts";
import type { Context } from "../context.ts";
import { addressFromFlags, listenOptions } from "../listen_options.ts";
import { print, remark } from "../print.ts";
import { settingsFromFlags } from "../review/settings.ts";

const USUAL_LISTEN = "127.0.0.1:2887";

export const commands: Command[] = [{
  words: "facilitator",
  summary: "Check and settle x402 payments for an API that you sell",
  details: [
    "It prints its URL, and runs until Ctrl+C or SIGTERM. It answers x402's `GET /supported`, `POST /verify` " +
    "and `POST /settle`, which take no token. It needs no key, so the wallet may be locked, frozen or absent. " +
    "It uses the profile's network and node, and the rules for `--listen` are those of `serve`.",
    "`/verify` checks the payment, and `/settle` checks it again and publishes it. A refusal is HTTP 200, with " +
    "its reason in `invalidReason` or `errorReason`. After `settlement_pending`, send the same `/settle` again.",
    "A payment succeeds only once, because its hash is recorded in the profile before it is published. So all " +
    "facilitators of one seller must share one profile. A payment that was refused before it was published can " +
    "be tried again.",
    "A body that is not a JSON object gets 400, one over 64 KiB gets 413, and a request beyond 256 at once gets " +
    "429. With `--playground` it also prints the URL of the playground's own paid API.",
  ],
  options: {
    ...listenOptions(USUAL_LISTEN),
    network: { value: "NETWORK", help: "For a profile without a wallet: LIVE, BETA, DEV or LOCAL" },
    "node-url": { value: "URL", help: "For a profile without a wallet: the node" },
  },
  examples: ["facilitator", "--data-dir ./claims facilitator --network LOCAL --node-url http://127.0.0.1:8080"],
  stopMs: DRAIN_MS + 1500,
  run: facilitate,
}];

async function facilitate(context: Context): Promise<null> {
  const [address, chosen] = [addressFromFlags(context, USUAL_LISTEN), settingsFromFlags(context)];
  // Claims must be on disk even where there is no wallet.
  await using vault = await openProfile(context.choice, { create: true, notify: remark });
  const profile = await currentProfile(vault);
  if (profile.wallet && Object.keys(chosen).length > 0) {
    // Otherwise anyone who can run a command could report sales from a node of their own.
    throw usageError("A wallet's sales go through its own node. Change that with `atto-mcp wallet configure`.");
  }
  await using opened = new AsyncDisposableStack();
  const playground = profile.wallet?.store === "play"
    ? opened.adopt(await openEndpoints(vault.directory, profile), ({ close }) => close()).endpoints.nodeUrl
    : undefined;
  const target = async () => {
    const { wallet, settings } = await currentProfile(vault);
    const { network, nodeUrl } = { ...settings, ...!wallet && chosen };
    return { network, nodeUrl: playground ?? nodeUrl };
  };

  const { network, nodeUrl } = await target();
  if (network !== "LIVE" && nodeUrl === LIVE_GATEWAY) throw usageError(`${network} needs a node. Give --node-url.`);
  const { url } = opened.use(await startFacilitator(vault, address, target));
  await print(context.json ? JSON.stringify({ result: { url } }) : url);
  remark(`Settling on ${networkId(network)} through ${plainText(nodeUrl)}`);
  if (playground) remark(`The playground's own paid API is at ${playground}/shop`);
  await untilAborted(context.signal);
  return null;
}
