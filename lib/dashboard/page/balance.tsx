/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import { sum, toAmount } from "../../protocol/amount.ts";
import type { View } from "../view.ts";
import { Card, Tag } from "./parts.tsx";
import { count, dayOf, figure, inAtto, percent, timeOf } from "./words.ts";

export function Balance({ view: { chain, days } }: { view: View }) {
  const { balance, pending, problem, seenAt, addresses = 0 } = chain;
  const [whole, fraction] = balance ? figure(balance).split(".") : [];
  const note = problem && seenAt
    ? `As of ${timeOf(seenAt)}`
    : addresses > 1 && `In ${count(addresses, "address", "addresses")}`;
  return (
    <Card title="Balance" aside={note && <span class="hint">{note}</span>}>
      <p class="balance">
        {balance
          ? (
            <>
              {whole}
              <span>{fraction && `.${fraction}`}</span> <small>ATTO</small>
            </>
          )
          : <small>{problem ? "Unknown until the node answers" : "Asking the node…"}</small>}
      </p>
      {pending && (
        <p class="hint">
          <Tag tone="warn">+{inAtto(pending)} pending</Tag>{" "}
          It has been sent to you, and joins the balance once it is received.
        </p>
      )}
      <Chart days={days} />
    </Card>
  );
}

/** One stop for the Tab key; the arrow keys then read the days out. */
function Chart({ days }: Pick<View, "days">) {
  const [pointed, point] = useState<number | null>(null);
  const last = days.length - 1;
  const amountsRaw = days.map(({ spent }) => BigInt(spent.raw));
  const [total, most] = [toAmount(sum(amountsRaw)), toAmount(amountsRaw.reduce((a, b) => a > b ? a : b))];
  const chosen = pointed ?? last;
  const dayName = chosen === last ? "Today" : dayOf(days[chosen]!.startsAt);
  const step = (event: KeyboardEvent) => {
    const to = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    point(Math.max(0, Math.min(last, to)));
  };
  return (
    <figure class="chart">
      <figcaption>
        <span>
          Spent in {days.length} days <strong>{inAtto(total)}</strong>
        </span>
        <span aria-live="polite">
          {dayName} <strong>{inAtto(days[chosen]!.spent)}</strong>
        </span>
      </figcaption>
      <div
        class="bars"
        role="group"
        aria-label="Spending by day. The left and right arrow keys choose a day."
        tabIndex={0}
        onKeyDown={step}
        onBlur={() => point(null)}
        onPointerLeave={() => point(null)}
      >
        {days.map(({ startsAt, spent }, day) => (
          <div
            key={startsAt}
            class={day === chosen ? "chosen" : undefined}
            onPointerEnter={() => point(day)}
          >
            <i class={spent.raw === "0" ? "none" : undefined} style={{ height: `${percent(spent, most)}%` }} />
          </div>
        ))}
        {total.raw === "0" && <p class="empty">Each day's spending will show here.</p>}
      </div>
      <div class="axis" aria-hidden="true">
        <span>{dayOf(days[0]!.startsAt)}</span>
        <span>{dayOf(days[last >> 1]!.startsAt)}</span>
        <span>Today</span>
      </div>
    </figure>
  );
}
