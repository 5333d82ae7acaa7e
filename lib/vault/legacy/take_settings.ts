import { canonicalAddress } from "../../protocol/address.ts";
import { changedGrant } from "../db/grant_terms.ts";
import { saveProposal } from "../grant/proposals.ts";
import { labelKey } from "../accounts/labels.ts";
import { saveCheckpoint } from "../db/notes.ts";
import { mergeSettings } from "../grant/settings.ts";
import { changeProfile, type Tx } from "../context.ts";
import { insertAll } from "./bulk.ts";
import { checking, type OriginalState } from "./state.ts";

/** What only the first import takes. From then on these belong to this program. */
export async function takeSettings(tx: Tx, state: OriginalState): Promise<void> {
  const { profile, now, sql } = tx;
  const grant = { ...profile.grant, ...state.grant };
  await changeProfile(tx, {
    settings: checking(() => mergeSettings(profile.settings, state.settings ?? {})),
    grant,
    flags: { revision: state.revision, terms: state.terms ?? profile.flags.terms },
  });
  const { proposal } = state;
  // One made here was made against another revision count.
  await sql.run("DELETE FROM proposal");
  if (proposal) await saveProposal(tx, { ...proposal, ...checking(() => changedGrant(grant, proposal, now)) });
  for (const [digest, heights] of state.checkpoints) await saveCheckpoint(sql, digest, heights);
  // Names that only we take for the same are all kept. Paying by such a name is refused until the owner renames one.
  for (const [network, labels] of state.labels) {
    await insertAll(tx, labels, (bulk, { address, label }) =>
      bulk.sql.run(
        "REPLACE INTO labels (network, address, label, label_key, set_by) VALUES (?, ?, ?, ?, 'owner')",
        network,
        checking(() => canonicalAddress(address)),
        label,
        labelKey(label),
      ));
  }
}
