import { DAY_MS } from "../../core/clock.ts";
import { AttoError } from "../../core/errors.ts";
import { ownerArguments, ownerCommand, SHELL } from "../../core/owner_command.ts";
import { DEFAULT_AGENT } from "../../core/principal.ts";
import type { Network } from "../../protocol/network.ts";
import { recordChange } from "../audit/receipts.ts";
import type { Tx } from "../context.ts";
import { type BriefGrant, briefGrant } from "../db/allowlists.ts";
import { type Grant, GRANT_PARTS, type GrantChange } from "../db/grant_terms.ts";
import { agentOf, readerOf } from "../db/ownership.ts";
import { parseStored } from "../db/profile_row.ts";
import { liveAgents, requireAgent } from "./agent_grants.ts";
import { applyGrant, type GrantReview, reviewGrant } from "./review.ts";

export const PROPOSAL_LIFE_MS = DAY_MS;

/** The whole grant that an agent asks for, and what it was asked against. */
export type Proposal = BriefGrant<Grant> & {
  id: string;
  /** Present if it is for that agent's own grant, and not the wallet's. */
  agent?: string;
  directory: string;
  walletFingerprint: string | null;
  network: Network;
  budgets?: Record<string, string | null>;
  createdAt: number;
  expiresAt: number;
  baseRevision: number;
  status: "pending" | "approved" | "rejected" | "expired";
  decidedAt?: number;
};

export type ApprovalGuide = {
  method: "local-terminal";
  instructions: string;
  changes: Record<string, { from: unknown; to: unknown }>;
  shell: typeof SHELL;
  commands: { atto: string; npx: string };
};

/** The caller's proposal, or every agent's for the owner. */
export async function readProposals(tx: Tx): Promise<Proposal[]> {
  const rows = await tx.sql.all<{ proposal: string }>(
    "SELECT proposal FROM proposal WHERE ifnull(agent = ?, 1) ORDER BY proposal ->> 'createdAt'",
    readerOf(tx),
  );
  return rows.map((row) => parseStored<Proposal>(row.proposal)).map((proposal) =>
    proposal.status === "pending" && tx.latest >= proposal.expiresAt ? { ...proposal, status: "expired" } : proposal
  );
}

export async function saveProposal({ sql }: Tx, proposal: Proposal): Promise<void> {
  await sql.run("REPLACE INTO proposal VALUES (?, ?)", proposal.agent ?? DEFAULT_AGENT, JSON.stringify(proposal));
}

/** An agent changes its own grant. While the default agent is the only one and is not narrowed, that is the wallet's. */
function reviewOwn(tx: Tx, change: GrantChange): Promise<GrantReview> {
  const { name, limits } = requireAgent(tx.profile, agentOf(tx));
  const isAlone = liveAgents(tx.profile).every((agent) => agent.name === DEFAULT_AGENT);
  return reviewGrant(tx, change, isAlone && Object.keys(limits).length === 0 ? undefined : name);
}

/** Replaces the agent's one proposal, and changes nothing in force. */
export async function propose(
  tx: Tx,
  change: GrantChange,
): Promise<{ proposal: Proposal; approval: ApprovalGuide }> {
  const review = await reviewOwn(tx, change);
  const proposal = toProposal(tx, review);
  await saveProposal(tx, proposal);
  await recordChange(tx, "proposal.made", { id: proposal.id, ...briefGrant(review.after), budgets: review.budgets });
  const command = ownerCommand(tx.vault.directory, ["limits", "approve"], proposal.id);
  const shown = (grant: Grant, part: keyof Grant) => {
    const brief = briefGrant(grant);
    return part in brief ? brief[part] : brief.longAllowlist;
  };
  const changes = GRANT_PARTS
    .map((part) => [part, { from: shown(review.before, part), to: shown(review.after, part) }] as const)
    .filter(([, { from, to }]) => JSON.stringify(from) !== JSON.stringify(to));
  const budgets = Object.entries(review.budgets).map(([name, difference]) => [`budgets.${name}`, difference] as const);
  const approval: ApprovalGuide = {
    method: "local-terminal",
    instructions:
      "Show the owner these changes and the command. The owner runs it in a terminal; never run it for them.",
    changes: Object.fromEntries([...changes, ...budgets]),
    shell: SHELL,
    commands: {
      atto: command,
      npx: `npx --no -- atto-mcp ${ownerArguments(tx.vault.directory, ["limits", "approve"], proposal.id)}`,
    },
  };
  return { proposal, approval };
}

/** Applies a change at once, provided that it allows nothing new. */
export async function tighten(tx: Tx, change: GrantChange): Promise<{ proposal: Proposal }> {
  const review = await reviewOwn(tx, change);
  if (review.loosens.length > 0) {
    const message = `This loosens ${review.loosens.join(", ")}, which only the owner can. Propose it without tighten.`;
    throw new AttoError("LOCAL_APPROVAL_REQUIRED", message, { details: { loosens: review.loosens } });
  }
  const proposal: Proposal = { ...toProposal(tx, review), status: "approved", decidedAt: tx.now };
  await applyGrant(tx, review);
  return { proposal };
}

function toProposal({ vault, profile, now, latest }: Tx, { agent, after, budgets, revision }: GrantReview): Proposal {
  const amounts = Object.entries(budgets).map(([name, { to }]) => [name, to] as const);
  return {
    id: crypto.randomUUID(),
    ...(agent && { agent: agent.name }),
    directory: vault.directory,
    walletFingerprint: profile.wallet?.fingerprint ?? null,
    network: profile.settings.network,
    ...briefGrant(after),
    ...(amounts.length > 0 && { budgets: Object.fromEntries(amounts) }),
    createdAt: now,
    expiresAt: latest + PROPOSAL_LIFE_MS,
    baseRevision: revision,
    status: "pending",
  };
}
