import { createContext } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ShownOnce } from "../notifications.ts";
import type { Found } from "../queries.ts";
import type { Action, Query } from "../requests.ts";
import type { View } from "../view.ts";
import { ask, type Reply } from "./connection.ts";

const POLL_MS = { loading: 150, settled: 750 };
const POLL_LIMIT_MS = 5000;
/** A short break leaves the page up. After this long it shows nothing of the wallet, until the command answers. */
export const HIDE_AFTER_MS = 8000;
const NOTICE_MS = 8000;
const NO_ANSWER = "The command did not answer, so this may or may not have been done.";

/** Resolves to what went wrong, or to null. */
export type Act = (action: Action) => Promise<string | null>;
export type Link = "live" | "broken" | "lost" | "ended";

/** `press` is for a button with no form of its own to show a failure in. */
export type Dashboard = { view: View; link: Link; act: Act; press(action: Action): Promise<void> };
export const DashboardContext = createContext<Dashboard>(null!);
export const useDashboard = () => useContext(DashboardContext);

/** The live view, and the way to act on it. */
export function useConnection() {
  const [view, setView] = useState<View>();
  const [trouble, setTrouble] = useState<string>();
  const [link, setLink] = useState<Link>("live");
  const [notice, setNotice] = useState<{ text: string }>();
  const [shownOnce, showOnce] = useState<ShownOnce>();
  const shown = useRef<View | undefined>(undefined);

  const take = (reply: Reply) => {
    const next = "result" in reply && reply.result.view;
    // A poll that left before an action can come back after it.
    if (next && Number(next.version) >= Number(shown.current?.version ?? 0)) setView(shown.current = next);
  };
  const poll = async (lostAt?: number) => {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const reply = await ask({ action: "view", version: shown.current?.version, timeZone }, POLL_LIMIT_MS);
    if ("gone" in reply) return setLink("ended");
    take(reply);
    setTrouble("error" in reply ? reply.error.message : undefined);
    lostAt = "lost" in reply ? lostAt ?? Date.now() : undefined;
    setLink(lostAt === undefined ? "live" : Date.now() - lostAt < HIDE_AFTER_MS ? "broken" : "lost");
    const isLoading = !lostAt && shown.current && !shown.current.chain.balance && !shown.current.chain.problem;
    setTimeout(() => poll(lostAt), isLoading ? POLL_MS.loading : POLL_MS.settled);
  };
  useLayoutEffect(() => void poll(), []);
  useEffect(() => {
    const timer = setTimeout(() => setNotice(undefined), NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);

  const act: Act = async (action) => {
    const reply = await ask(action);
    if (!("result" in reply)) return failureOf(reply);
    take(reply);
    if (reply.result.message) setNotice({ text: reply.result.message });
    if (reply.result.shownOnce) showOnce(reply.result.shownOnce);
    return null;
  };
  const press = (action: Action) => act(action).then((text) => void (text && setNotice({ text })));
  return { view, trouble, link, notice: notice?.text, shownOnce, showOnce, act, press };
}

function failureOf(reply: Reply): string {
  return "error" in reply ? reply.error.message : NO_ANSWER;
}

type QueryResult<Asked extends Query> = { found?: Found<Asked["action"]>; failure?: string };

export async function find<Asked extends Query>(query: Asked): Promise<QueryResult<Asked>> {
  const reply = await ask(query);
  if ("result" in reply) return { found: reply.result.found as Found<Asked["action"]> };
  return { failure: "error" in reply ? reply.error.message : "The command did not answer." };
}

/** The query's answer, asked again whenever the wallet changes. The last answer stays until the next one comes. */
export function useQuery<Asked extends Query>(query: Asked): QueryResult<Asked> {
  const { view, link } = useDashboard();
  const [outcome, setOutcome] = useState<QueryResult<Asked>>({});
  const latest = useRef(0);
  useEffect(() => {
    const number = ++latest.current;
    if (link === "live") void find(query).then((outcome) => number === latest.current && setOutcome(outcome));
  }, [JSON.stringify(query), view.mark, link]);
  return outcome;
}
