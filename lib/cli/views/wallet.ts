import { plainText } from "../../core/plain_text.ts";
import { quoted, quotedId } from "../../presenters/quoting.ts";
import { describeLock, FROZEN_WORDS, LOCK_WORDS, PAUSED_WORDS } from "../../presenters/stops.ts";
import type { LockState } from "../../vault/owner_api.ts";
import type { Result } from "../../tools/types.ts";
import type { Saved, Settings } from "../../tools/generated/shapes.ts";
import { facts, red, yellow } from "../layout.ts";
import { atto, labelOf, list, named, nameOf, type Names, paragraphs, type View, type Views, yesNo } from "./values.ts";

function settingsFacts(settings: Settings, names: Names) {
  return {
    Network: settings.network,
    Node: plainText(settings.nodeUrl),
    "Work server": plainText(settings.workerUrl),
    "Proof of work": settings.work,
    Representative: named(names, settings.representative),
    "Receives by itself": settings.autoReceive ? `yes, from ${atto(settings.minReceiveRaw)}` : "no",
  };
}

function addressesView(addresses: Saved[], names: Names): string {
  const rows = addresses.map(({ index, address, active }) => (
    { Index: `${index}`, Address: address, Active: yesNo(active), Name: labelOf(names, address) }
  ));
  return list(rows, "There is no wallet yet. Run `atto-mcp setup`, or try play money with --playground.", ["Index"]);
}

const savedView: View<"address_add"> = (saved) => addressesView([saved], saved);

/** `lock` speaks for all of the running servers. */
export function statusView(status: Result<"wallet_status"> & Names, lock: LockState): string {
  const unfinished = status.pendingSends.map(({ requestId, status, hash }) => (
    { "Unfinished payment": quotedId(requestId), Status: status, Hash: hash }
  ));
  return paragraphs(
    status.resetPending && red("A reset was cut short. End it with `atto-mcp wallet reset`."),
    status.frozen && red(FROZEN_WORDS),
    status.paused && red(PAUSED_WORDS),
    status.playground && yellow("This is the playground. Its money is play money."),
    facts({
      Directory: plainText(status.directory),
      Fingerprint: status.identity?.fingerprint,
      "Agents' access": status.mcpAccess,
      Key: LOCK_WORDS[lock],
      ...settingsFacts(status.settings, status),
      "Pay from indexes": status.pool.indexes.join(", "),
    }),
    addressesView(status.addresses, status),
    list(unfinished, ""),
  );
}

export const walletViews = {
  wallet_configure: (settings) => facts(settingsFacts(settings, settings)),
  wallet_freeze: () => "Frozen. Agents can pay nothing until `atto-mcp unfreeze`.",
  wallet_lock: ({ locked }) => describeLock(locked),
  address_add: savedView,
  address_derive: savedView,
  address_activate: savedView,
  address_deactivate: savedView,
  address_list: (result) => addressesView(result.addresses, result),
  labels_set: ({ address, label }) => `${address} is now named ${quoted(label)}`,
  labels_remove: ({ address }) => `${address} has no personal name now.`,
  labels_get: (result) => facts({ Address: result.address, Name: nameOf(result, result.address) || "none" }),
  labels_list: (result) =>
    list(result.items.map(({ address }) => ({ Address: address, Name: nameOf(result, address) })), "No labels."),
  message_sign: (signed) =>
    facts({ Address: named(signed, signed.address), "Public key": signed.publicKey, Signature: signed.signature }),
  message_verify: ({ valid }) => valid ? "The signature is valid." : red("The signature is NOT valid."),
} satisfies Views;
