/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useState } from "preact/hooks";
import type { Request } from "../requests.ts";
import { Movements } from "./activity.tsx";
import { Card, Empty, Money, Problem, Select, Worth } from "./parts.tsx";
import { find, useDashboard, useQuery } from "./use_dashboard.ts";
import { count } from "./words.ts";

type Filter = Request<"payments">["filter"];

const STATUSES = {
  "": "All sent",
  published: "Confirmed",
  unfinished: "Unfinished",
  failed: "Failed",
  received: "Received",
};

export function Payments() {
  const { view: { agents } } = useDashboard();
  const [{ filter, offset }, search] = useState({ filter: {} as Filter, offset: 0 });
  const { found, failure } = useQuery({ action: "payments", filter, offset });
  const [exporting, setExporting] = useState<{ isBusy?: boolean; failure?: string }>({});
  const save = async () => {
    if (exporting.isBusy) return;
    setExporting({ isBusy: true });
    const { found, failure } = await find({ action: "export", filter });
    if (found) download("payments.csv", found.csv);
    setExporting({ failure });
  };
  const makers = {
    "": "Anyone",
    ...Object.fromEntries(agents.map((name) => [name, `Agent ${name}`])),
    "(owner)": "You",
    "*": "Another program",
  };
  const moveBy = (pages: number) => search({ filter, offset: offset + pages * found!.pageSize });
  const exportButton = (
    <button type="button" class="quiet" aria-disabled={!!exporting.isBusy} onClick={save}>Export CSV</button>
  );
  return (
    <Card title="Payments" aside={exportButton}>
      <form
        role="search"
        class="fields"
        onInput={({ currentTarget }) => search({ filter: filterOf(currentTarget), offset: 0 })}
        onSubmit={(event) => event.preventDefault()}
      >
        <label>
          Name or address<input name="payee" type="search" maxLength={200} />
        </label>
        <label>
          Reason<input name="reason" type="search" maxLength={500} />
        </label>
        <Select label="Status" name="status" choices={STATUSES} />
        <Select label="Sent by" name="agent" choices={makers} disabled={filter.status === "received"} />
        <label>
          From<input name="from" type="date" max="9999-12-31" />
        </label>
        <label>
          Until<input name="until" type="date" max="9999-12-31" />
        </label>
      </form>
      <Problem text={failure ?? exporting.failure} />
      {found && (
        <>
          <p class="total" aria-live="polite">
            <span>{count(found.count, "payment")}</span>{" "}
            <span>
              {filter.status ? "In all" : "Confirmed"}{" "}
              <strong>
                <Money amount={found.total} />
              </strong>{" "}
              <Worth amount={found.total} />
            </span>
          </p>
          {found.count === 0 && <Empty>No payment matches.</Empty>}
          <Movements movements={found.items} />
          {found.count > found.pageSize && (
            <footer class="pages">
              <button type="button" disabled={offset === 0} onClick={() => moveBy(-1)}>Newer</button>
              <span class="hint">{found.offset + 1} to {found.offset + found.items.length}</span>
              <button type="button" disabled={offset + found.pageSize >= found.count} onClick={() => moveBy(1)}>
                Older
              </button>
            </footer>
          )}
        </>
      )}
    </Card>
  );
}

/** Both dates are whole days of the browser's calendar, and are included. */
function filterOf(form: HTMLFormElement): Filter {
  const given = [...new FormData(form)].filter(([, value]) => value !== "");
  const { from, until, ...rest } = Object.fromEntries(given) as Record<string, string>;
  const timeOf = (day: string | undefined, time: string) => day ? new Date(`${day}T${time}`).getTime() : undefined;
  return { ...rest, sinceMs: timeOf(from, "00:00"), beforeMs: timeOf(until, "24:00") };
}

function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
