import { listInvoices } from "../vault/owner_api.ts";
import { showInvoice } from "./invoices.ts";
import { reviewLimits, showAgents } from "./limits.ts";
import { exportPayments, findPayments, PAGE_SIZE, showStory } from "./payments.ts";
import type { PageRequest, Query, Request } from "./requests.ts";
import type { Session } from "./session.ts";

const QUERIES = {
  payments: findPayments,
  export: (session, { filter }) => exportPayments(session, filter),
  story: (session, { id }) => showStory(session, id),
  agents: showAgents,
  reviewLimits,
  invoices: ({ owner }, { status, cursor }) => listInvoices(owner, { status, cursor, limit: PAGE_SIZE }),
  invoice: (session, { id }) => showInvoice(session, id),
} satisfies { [Name in Query["action"]]: (session: Session, query: Request<Name>) => Promise<object> };

export type Found<Name extends Query["action"]> = Awaited<ReturnType<typeof QUERIES[Name]>>;

export function isQuery(request: PageRequest): request is Query {
  return request.action in QUERIES;
}

export function answerQuery(session: Session, query: Query): Promise<object> {
  return QUERIES[query.action](session, query as never);
}
