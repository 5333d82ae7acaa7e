/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useEffect, useRef, useState } from "preact/hooks";
import type { WaitingItem } from "../waiting.ts";
import { Movements } from "./activity.tsx";
import { Audit, Health, Receive } from "./asides.tsx";
import { Attention } from "./attention.tsx";
import { Balance } from "./balance.tsx";
import { InvoiceRows } from "./invoices.tsx";
import { LimitsInUse } from "./limits.tsx";
import { Card, Empty } from "./parts.tsx";
import { Review } from "./review.tsx";
import { useDashboard } from "./use_dashboard.ts";
import { WaitingList } from "./waiting_list.tsx";

export function Overview() {
  const { view } = useDashboard();
  const { activity, invoices, chain, limits } = view;
  const [reviewed, review] = useReviewed();
  const isHeld = (item: WaitingItem) => item.kind === "payment" && item.isApproved;
  return (
    <>
      <Attention held={view.waiting.filter(isHeld)} review={review} />
      <WaitingList waiting={view.waiting.filter((item) => !isHeld(item))} review={review} />
      <div class="columns">
        <div>
          <Balance view={view} />
          <Card title="Recent payments" aside={<a href="#payments">All payments</a>}>
            {activity.length > 0 ? <Movements movements={activity} /> : (
              <Empty>
                {chain.pending
                  ? "Money is waiting to be received. It appears here once it has been."
                  : "No payments yet. What comes in and what agents send appears here, with their reasons."}
              </Empty>
            )}
          </Card>
        </div>
        <div>
          <Card title="Limits" aside={<a href="#agents">Agents and limits</a>}>
            <LimitsInUse limits={limits} />
          </Card>
          <Card title="Open invoices" aside={<a href="#invoices">All invoices</a>}>
            {invoices.items.length === 0 && <Empty>Invoices stay here until they are paid.</Empty>}
            <InvoiceRows invoices={invoices.items} />
            {invoices.hasMore && <p class="hint">There are more.</p>}
          </Card>
          <Receive />
          <Audit />
          <Health />
        </div>
      </div>
      {reviewed && <Review opened={reviewed} close={() => review(null)} />}
    </>
  );
}

/** The item whose review is open. Once it is decided and its row has gone, the focus passes to the next row. */
function useReviewed() {
  const [reviewed, setReviewed] = useState<WaitingItem | null>(null);
  const place = useRef(-1);
  const buttons = () => [...document.querySelectorAll<HTMLElement>("[data-review]")];
  useEffect(() => {
    if (reviewed || place.current < 0) return;
    (buttons()[place.current] ?? buttons().at(-1) ?? document.querySelector<HTMLElement>(".all-clear"))?.focus();
  }, [reviewed]);
  const review = (item: WaitingItem | null) => {
    if (item) place.current = buttons().findIndex(({ dataset }) => dataset.review === item.digest);
    setReviewed(item);
  };
  return [reviewed, review] as const;
}
