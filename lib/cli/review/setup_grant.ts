import { formatAtto, parsePositiveAmount } from "../../protocol/amount.ts";
import { AttoError } from "../../core/errors.ts";
import { type Cap, capRaw, changedGrant, type Grant, type GrantChange, hasExpired } from "../../vault/owner_api.ts";
import { askChoice, askText, say } from "../prompts.ts";
import { type DollarConverter, dollarsIn } from "./dollars.ts";
import { parseCap, parseExpiry, parseIndexes, parseRecipients, withWindows } from "./limit_words.ts";

const KEEP = "keep";
const inAtto = (cap?: Cap | null) => cap ? formatAtto(capRaw(cap)) : undefined;

/** Setup's questions about the grant. Nothing is applied. */
export async function askGrant(grant: Grant, now: number, dollars: DollarConverter): Promise<GrantChange> {
  const pool = await askPool(grant, now);
  const isGranted = grant.access !== "read-only" && !hasExpired(grant, now);
  const access = await askChoice("What may an agent do?", [
    ...isGranted ? [{ value: KEEP, label: `Keep its ${grant.access} access and its limits` } as const] : [],
    { value: "read-only", label: "Only read", hint: "it can ask you for more later" },
    { value: "spend", label: "Receive and spend", hint: "within limits that you set next" },
    { value: "receive", label: "Receive, but never send" },
  ]);
  if (access === KEEP) return { pool };
  if (access !== "spend") return { pool, access };
  dollars.prepare();
  say("Amounts are in ATTO. On LIVE and in the playground you can also type dollars, such as $5.");
  const perRequest = await askCap(dollars, "The most in one payment, in ATTO", grant.policy.perRequest);
  const daily = await askCap(
    dollars,
    "The most in any 24 hours, in ATTO",
    grant.policy.rolling.find(({ days }) => days === 1),
  );
  const policy = { perRequest, rolling: withWindows(grant.policy, { 1: daily }) };
  return { pool, access, policy, ...await askProtections(grant, now, dollars) };
}

async function askPool(grant: Grant, now: number): Promise<Grant["pool"]> {
  const { pool } = grant;
  const listed = pool.indexes.join(", ");
  const choice = await askChoice("Which accounts pay?", [
    {
      value: KEEP,
      label: `Keep ${pool.indexes.length === 1 ? "index" : "indexes"} ${listed}`,
      hint: "one address is enough for most",
    },
    { value: "change", label: "Choose others", hint: "several accounts can pay at the same time" },
  ]);
  if (choice === KEEP) return pool;
  const indexes = await askParsed("Indexes, such as 0,1,2", listed, (text) => {
    const wanted = { ...pool, indexes: parseIndexes(text, "The pool") };
    return changedGrant(grant, { pool: wanted }, now).pool.indexes;
  });
  const merges = await askChoice("When no one account holds enough, merge their funds?", [
    { value: "no", label: "No, refuse the payment" },
    { value: "yes", label: "Yes", hint: "anyone can then see that they have one owner" },
  ]);
  return { indexes, consolidate: merges === "yes" };
}

async function askProtections(grant: Grant, now: number, dollars: DollarConverter): Promise<GrantChange> {
  const choice = await askChoice("Narrow it further?", [
    { value: KEEP, label: "No, these limits are enough" },
    { value: "more", label: "Yes: ask me before large payments, list who may be paid, or set an end date" },
  ]);
  say("`atto-mcp limits set` changes this later, and adds budgets for separate agents.");
  if (choice === KEEP) return {};
  const askAbove = await askAmount(
    dollars,
    "Ask me before paying more than, in ATTO (0 asks always, none never)",
    inAtto(grant.askAbove) ?? "0",
    parseCap,
  );
  const recipientAllowlist = await askParsed(
    "Addresses that may be paid, with commas between (or any)",
    grant.recipientAllowlist ? grant.recipientAllowlist.join(",") || "nobody" : "any",
    parseRecipients,
  );
  const accessExpiresAt = await askParsed("End access after (or never)", "30d", (text) => parseExpiry(text, now));
  return { askAbove, recipientAllowlist, accessExpiresAt };
}

function askCap(dollars: DollarConverter, message: string, current?: Cap | null): Promise<Cap> {
  const parse = (text: string): Cap => ({ amount: formatAtto(parsePositiveAmount(text, "ATTO")), unit: "ATTO" });
  return askAmount(dollars, message, inAtto(current), parse);
}

/** `parse` reads ATTO. Dollars are converted first, and the question is put again if there is no price. */
async function askAmount<T>(
  dollars: DollarConverter,
  message: string,
  initial: string | undefined,
  parse: (atto: string) => T,
): Promise<T> {
  for (;;) {
    const answer = await askParsed(message, initial, (text) => {
      const usd = dollarsIn(text);
      return usd === undefined ? { value: parse(text) } : { usd };
    });
    if (answer.usd === undefined) return answer.value;
    try {
      return parse(formatAtto(await dollars.toRaw(answer.usd, "Converted")));
    } catch (error) {
      if (!(error instanceof AttoError) || error.code === "CANCELLED") throw error;
      say(error.message);
    }
  }
}

/** Asks again until the answer can be read. */
async function askParsed<T>(message: string, initial: string | undefined, parse: (text: string) => T): Promise<T> {
  const problem = (answer: string) => {
    try {
      parse(answer);
    } catch (error) {
      if (error instanceof AttoError) return error.message;
      throw error;
    }
  };
  return parse(await askText(message, { initial, problem }));
}
