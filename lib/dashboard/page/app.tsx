/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useEffect, useState } from "preact/hooks";
import { Agents } from "./agents.tsx";
import { Banner, Banners } from "./banners.tsx";
import { Closed } from "./closed.tsx";
import { Header } from "./header.tsx";
import { Invoices } from "./invoices.tsx";
import { SecretDialog } from "./notifications.tsx";
import { Overview } from "./overview.tsx";
import { Tag } from "./parts.tsx";
import { Payments } from "./payments.tsx";
import { DashboardContext, useConnection } from "./use_dashboard.ts";

const SCREENS = [
  { hash: "#overview", name: "Overview", Screen: Overview },
  { hash: "#payments", name: "Payments", Screen: Payments },
  { hash: "#agents", name: "Agents", Screen: Agents },
  { hash: "#invoices", name: "Invoices", Screen: Invoices },
];

export function App() {
  const { view, trouble, link, notice, shownOnce, showOnce, act, press } = useConnection();
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener("hashchange", () => setHash(location.hash)), []);
  const isClosed = link === "ended" || link === "lost";
  const waitingCount = isClosed ? 0 : view?.waiting.length;
  useEffect(() => void (document.title = `${waitingCount ? `(${waitingCount}) ` : ""}atto-mcp`), [waitingCount]);

  if (isClosed) return <Closed why={link} />;
  const cause = link === "broken" ? "The command is not answering. Trying again…" : trouble;
  const troubleBanner = cause && <Banner tone="bad" icon="warning" title="This page is not up to date">{cause}</Banner>;
  if (!view) return <main class="page">{troubleBanner}</main>;
  const current = SCREENS.find((screen) => screen.hash === hash) ?? SCREENS[0]!;
  return (
    <DashboardContext.Provider value={{ view, link, act, press }}>
      <Header />
      <nav aria-label="Screens">
        {SCREENS.map(({ hash, name }, place) => (
          <a key={hash} href={hash} aria-current={hash === current.hash ? "page" : undefined}>
            {name} {place === 0 && !!waitingCount && <Tag tone="warn">{waitingCount}</Tag>}
          </a>
        ))}
      </nav>
      <main class="page">
        {troubleBanner}
        <Banners view={view} />
        <current.Screen />
      </main>
      {shownOnce && <SecretDialog shown={shownOnce} close={() => showOnce(undefined)} />}
      <div class="notice" role="status">{notice && <p>{notice}</p>}</div>
    </DashboardContext.Provider>
  );
}
