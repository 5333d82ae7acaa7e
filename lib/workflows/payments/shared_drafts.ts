// The sandboxes of a service sign for the same accounts, so they share one plan of drafts, which the vault's process
// keeps. It tells a sandbox the hashes and dates of others' drafts, but not their payees or amounts.

import { isDeepStrictEqual } from "node:util";
import { type Draft, DraftPlan, type Forecast, type Listener } from "./draft_plan.ts";

export type SharedDrafts = {
  forecast(forecast: Forecast | null): Promise<void> | void;
  /** Resolves once the drafts differ from those that it last gave, or once it is called again. */
  nextDrafts(): Promise<Draft[]>;
};

const plan = new DraftPlan();

/** In the vault's process, for one sandbox. */
export function sharedDrafts(): SharedDrafts {
  let [latest, given]: [Draft[], Draft[]] = [[], []];
  let wake = () => {};
  const listener: Listener = (drafts) => {
    if (isDeepStrictEqual(drafts, latest)) return;
    latest = drafts;
    wake();
  };
  return {
    forecast(forecast) {
      plan.update(listener, forecast);
      if (!forecast) listener([]);
    },
    async nextDrafts() {
      wake();
      if (latest === given) await new Promise<void>((resolve) => wake = resolve);
      return given = latest;
    },
  };
}

/** In a sandbox. The calls fail only when it is ending. */
export function remotePlan(shared: SharedDrafts): Pick<DraftPlan, "update"> {
  let following: Promise<unknown> | undefined;
  const follow = async (listener: Listener) => {
    for (;;) listener(await shared.nextDrafts());
  };
  return {
    update(listener, forecast) {
      following ??= follow(listener).catch(() => {});
      Promise.try(shared.forecast, forecast).catch(() => {});
    },
  };
}
