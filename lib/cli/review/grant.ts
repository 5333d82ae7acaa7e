import { toAddress } from "../../protocol/address.ts";
import { plainText } from "../../core/plain_text.ts";
import {
  applyChange,
  currentProfile,
  type GrantChange,
  type GrantReview,
  hasExpired,
  type Owner,
  ownGrant,
  type Profile,
  reviewChange,
} from "../../vault/owner_api.ts";
import { describeGrantReview, type ReviewRow } from "../../presenters/reviews.ts";
import { bold, dim, facts, table, yellow } from "../layout.ts";
import { confirmTyped, say } from "../prompts.ts";
import { prose } from "./prose.ts";

/** Longer values, such as addresses, would push the table past a terminal's edge. */
const MAX_CELL_LENGTH = 28;

/** Which wallet a decision is about. */
export function walletFacts(directory: string, { wallet, settings }: Profile): Record<string, string> {
  return {
    Wallet: wallet ? toAddress(wallet.publicKey) : "none yet",
    Network: wallet?.store === "play" ? "playground (play money)" : settings.network,
    Directory: plainText(directory),
  };
}

/** What is in force beside what would be. */
export function comparison(rows: ReviewRow[]): string {
  const mark = ({ changed, loosens }: ReviewRow) => loosens ? yellow("allows more") : changed ? bold("changes") : "";
  const isLong = ({ before, after }: ReviewRow) => Math.max(before.length, after.length) > MAX_CELL_LENGTH;
  const list = (heading: string, value: string) =>
    value.split(", ").map((item, line) => `  ${dim((line === 0 ? heading : "").padEnd(6))} ${item}`);
  const short = rows.filter((row) => !isLong(row)).map((row) => [row.name, row.before, row.after, mark(row)]);
  const long = rows.filter(isLong).flatMap((row) => [
    `${row.name}  ${mark(row)}`.trimEnd(),
    ...row.changed ? [...list("Now", row.before), ...list("After", row.after)] : list("Stays", row.after),
  ]);
  return [table(short, { header: ["", "Now", "After", ""] }), ...long].join("\n");
}

export function showReview(about: Record<string, string>, rows: ReviewRow[], warnings: string[]): void {
  say(
    ["", facts(about), "", comparison(rows), ...warnings.flatMap((warning) => ["", yellow(prose(warning))])].join("\n"),
  );
}

/** Shows a change to the grant, and returns the word that approves it. */
export async function showGrantReview(owner: Owner, review: GrantReview, about = {}): Promise<string> {
  const { vault } = owner;
  const profile = await currentProfile(vault);
  const { whose, rows, warnings, confirmWord } = await describeGrantReview(owner, review);
  const scope = whose && { "Limits of": review.agent ? `${whose}. The wallet's limits apply as well` : whose };
  showReview({ ...walletFacts(vault.directory, profile), ...scope, ...about }, rows, warnings);
  return confirmWord;
}

/** Shows, asks, and applies exactly what was shown. Without `agent`, the change is to the wallet's grant. */
export async function changeGrant(owner: Owner, change: GrantChange, agent?: string): Promise<GrantReview> {
  const review = await reviewChange(owner, change, agent);
  await confirmTyped("Apply this?", await showGrantReview(owner, review));
  await applyChange(owner, review);
  return review;
}

/** Says what would let the agent spend, or any agent if none is named. It is empty if they can. */
export async function whyIdle({ vault }: Owner, agent?: string): Promise<string> {
  const profile = await currentProfile(vault);
  const grants = [
    [profile.grant, ""] as const,
    ...agent ? [[ownGrant(profile, agent), ` --agent ${agent}`] as const] : [],
  ];
  const commands = grants.filter(([grant]) => grant.access !== "spend" || hasExpired(grant, vault.clock.now()))
    .map(([, flag]) => `\`atto-mcp limits set${flag} --access spend\``).join(" and then ");
  return commands &&
    (agent ? `It cannot spend yet: ${commands} lets it.` : `Agents still cannot spend: ${commands} lets them.`);
}
