/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import { sum, toAmount } from "../../protocol/amount.ts";
import type { View } from "../view.ts";
import { Command } from "./command.tsx";
import { Card, Money, Notice, Worth } from "./parts.tsx";
import { count, dayOf, figure, percent, timeOf } from "./words.ts";

export function Balance({ view: { chain, days } }: { view: View }) {
  const { balance, pending, problem, seenAt, addresses = 0 } = chain;
  const [whole, fraction] = balance ? figure(balance).split(".") : [];
  const note = problem && seenAt
    ? `As of ${timeOf(seenAt)}`
    : addresses > 1 && `In ${count(addresses, "address", "addresses")}`;
  return (
    <Card title="Balance" aside={note && <span class="hint">{note}</span>}>
      <p class="balance" style={{ "--length": (balance ? figure(balance).length : 0) + 4 }}>
        {balance
          ? (
            <>
              {whole}
              <span>{fraction && `.${fraction}`}</span> <small>ATTO</small>
            </>
          )
          : <small>{problem ? "Unknown until the node answers" : "Asking the node…"}</small>}
      </p>
      {balance && <Worth amount={balance} />}
      {pending && (
        <Notice tone="warn">
          <strong>
            <Money amount={pending} /> is waiting to be received.
          </strong>{" "}
          It joins the balance when a server that may receive runs, or when you run <Command words="receive" />.
        </Notice>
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
          Spent in {days.length} days{" "}
          <strong>
            <Money amount={total} />
          </strong>
        </span>
        <span aria-live="polite">
          {dayName}{" "}
          <strong>
            <Money amount={days[chosen]!.spent} />
          </strong>
        </span>
      </figcaption>
      <div
        class="bars"
        role="group"
        aria-label="Spending by day. The left and right arrow keys choose a day."
        tabIndex={0}
        onKeyDown={step}
        onBlur={() => point(null)}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && point(null)}
      >
        {days.map(({ startsAt, spent }, day) => (
          <div
            key={startsAt}
            class={day === chosen ? "chosen" : undefined}
            onPointerEnter={() => point(day)}
            onClick={() => point(day)}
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
