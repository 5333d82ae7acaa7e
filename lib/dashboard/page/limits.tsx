/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import type { Amount } from "../../protocol/amount.ts";
import type { Limits } from "../../vault/owner_api.ts";
import { boundNothing, NO_BOUND_WARNING } from "../caps.ts";
import { Empty, Money, Notice, Theirs } from "./parts.tsx";
import { useDashboard } from "./use_dashboard.ts";
import { count, figure, fromNow, percent } from "./words.ts";

export function LimitsInUse({ limits }: { limits: Limits }) {
  const { view: { now, chain } } = useDashboard();
  const { access, caps, budgets, askAbove, hasExpired } = limits;
  const spendsUnasked = access === "spend" && askAbove?.raw !== "0";
  const isLoose = boundNothing(caps.map(({ limit }) => BigInt(limit.raw)), chain.balance);
  return (
    <>
      {access !== "spend" && <Empty>{hasExpired && "Access has expired. "}Sending is not allowed.</Empty>}
      {spendsUnasked && caps.length === 0 && <Notice tone="warn">Nothing caps the total. Set a daily limit.</Notice>}
      {spendsUnasked && isLoose && <Notice tone="warn">{NO_BOUND_WARNING}</Notice>}
      {caps.map((cap, place) => (
        <Meter key={place} use={cap}>
          Last {cap.days === 1 ? "24 hours" : `${cap.days} days`}
          {cap.isShared && ", all agents"}
        </Meter>
      ))}
      {budgets.map((budget) => (
        <Meter key={budget.name} use={budget}>
          Budget <Theirs text={budget.name} />
        </Meter>
      ))}
      <dl class="rules">
        {Object.entries(rulesOf(limits, now)).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

function rulesOf(limits: Limits, now: number) {
  const { access, perPayment, askAbove, recipients, sites, accessExpiresAt, messageSigningIndexes: signers } = limits;
  const ofSpending = {
    "Per payment": perPayment ? <Money amount={perPayment} /> : "No limit",
    "Ask first": !askAbove ? "Never" : askAbove.raw === "0" ? "Always" : (
      <>
        Above <Money amount={askAbove} />
      </>
    ),
    Recipients: recipients === null ? "Anyone" : count(recipients, "address", "addresses"),
    Pace: `${limits.paymentsPerMinute} a minute`,
    "Approve in": limits.confirmInClient ? "Also the MCP client" : "Terminal or here",
    Sites: sites.join(", ") || "None",
  };
  return {
    ...(access === "spend" && ofSpending),
    "Sign messages": signers.length > 0 ? `With index ${signers.join(", ")}` : "No",
    ...(accessExpiresAt !== null && { "Access ends": fromNow(accessExpiresAt, now) }),
  };
}

function Meter(
  { use, children }: { use: Record<"used" | "limit" | "remaining", Amount>; children: ComponentChildren },
) {
  const share = use.remaining.raw === "0" ? 100 : percent(use.used, use.limit);
  return (
    <div class="meter">
      <p>
        <span>{children}</span>
        <strong class="amount">{figure(use.remaining)} left</strong>
      </p>
      <div class={`track ${share === 100 ? "bad" : share >= 80 ? "warn" : "good"}`}>
        <i style={{ width: `${share}%` }} />
      </div>
      <div class="hint">
        <span class="amount">{figure(use.used)}</span> of <Money amount={use.limit} /> used
      </div>
    </div>
  );
}
