import { selectAddress } from "../../workflows/selection.ts";
import type { Handler } from "../types.ts";

export const labelsSet: Handler<"labels_set"> = async (input, { vault, settings: { network } }) => {
  const { address, label } = await vault.setLabel(await selectAddress(vault, input), input.label);
  return { network, address, label };
};

export const labelsRemove: Handler<"labels_remove"> = async (input, { vault, settings: { network } }) => {
  const address = await selectAddress(vault, input);
  await vault.removeLabel(address);
  return { network, address, removed: true };
};

export const labelsGet: Handler<"labels_get"> = async (input, { vault, directory, settings: { network } }) => {
  const address = await selectAddress(vault, input);
  if (input.refresh) await directory.view(network, "refresh");
  return { network, address };
};

export const labelsList: Handler<"labels_list"> = async (input, { vault, directory, settings: { network } }) => {
  const { listings } = await directory.view(network, input.refresh ? "refresh" : input.all ? "fetch" : "cached");
  const personal = new Map((await vault.listLabels()).map(({ address, label }) => [address, label]));
  const fold = (text: string) => text.normalize("NFKC").toLowerCase();
  const wanted = fold(input.search?.trim() ?? "");
  const matches = (address: string) => {
    const listed = (listings.get(address) ?? [])
      .flatMap(({ label, entity, entityInfo }) => [label, entity, entityInfo.label, entityInfo.organization]);
    return [address, personal.get(address) ?? "", ...listed].some((text) => fold(text).includes(wanted));
  };
  const addresses = new Set([...personal.keys(), ...(input.all ? listings.keys() : [])]);
  return { network, items: [...addresses].filter(matches).map((address) => ({ address })) };
};
