/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { useEffect, useState } from "preact/hooks";
import { Banner } from "./banners.tsx";
import { Command } from "./command.tsx";
import { Icon, Tag } from "./parts.tsx";
import { type Restart, RestartDialog } from "./restart.tsx";
import { useDashboard } from "./use_dashboard.ts";

/** A freeze that has had no answer for this long is reported as not made. */
const FREEZE_PATIENCE_MS = 1500;
const ACCESS = { "read-only": "Agents can only look", receive: "Agents can only receive", spend: "Agents can spend" };

/** Stopping takes one press, and starting again asks first. */
export function Header() {
  const { view, press } = useDashboard();
  const [restart, open] = useState<Restart | null>(null);
  const { freezing, freeze } = useFreeze();
  const { frozen, paused, lock, limits: { access } } = view;
  const isLocked = lock === "locked" || lock === "partly";
  const isStopped = frozen || paused || isLocked;
  // The second half of a double click must not undo the first.
  const toggleFreeze = ({ detail }: MouseEvent) => detail > 1 ? undefined : frozen ? open("unfreeze") : freeze();
  return (
    <header class="top">
      <h1>
        <span class="mark">
          <Icon name="mark" />
        </span>atto-mcp
      </h1>
      <div class="tags">
        <Tag>{view.playground ? "Playground: play money" : `${view.network} network`}</Tag>
        {frozen && <Tag tone="cold">Frozen</Tag>}
        {paused && <Tag tone="bad">Paused</Tag>}
        {isLocked && <Tag tone="warn">{lock === "partly" ? "Partly locked" : "Locked"}</Tag>}
        <Tag tone={access === "spend" && !isStopped ? "good" : "plain"}>
          {isStopped ? `Access: ${access}` : ACCESS[access]}
        </Tag>
      </div>
      <div class="controls">
        {lock !== "none" && (
          <>
            <button type="button" onClick={() => open("unlock")}>
              <Icon name="unlock" />Unlock
            </button>
            {!isLocked && (
              <button type="button" onClick={() => press({ action: "lock" })}>
                <Icon name="lock" />Lock
              </button>
            )}
          </>
        )}
        <button type="button" aria-busy={freezing === "asked"} onClick={toggleFreeze}>
          <Icon name="freeze" />
          {frozen ? "Unfreeze" : freezing === "asked" ? "Freezing…" : "Freeze"}
        </button>
      </div>
      {freezing === "unanswered" && !frozen && (
        <Banner tone="bad" icon="warning" title="The wallet is not frozen">
          The command has not answered, and agents can still sign. Run <Command words="freeze" /> in another terminal.
        </Banner>
      )}
      {restart && <RestartDialog kind={restart} close={() => open(null)} />}
    </header>
  );
}

function useFreeze() {
  const { view, press } = useDashboard();
  const [freezing, setFreezing] = useState<"asked" | "unanswered" | null>(null);
  useEffect(() => setFreezing(null), [view.frozen]);
  useEffect(() => {
    const timer = setTimeout(() => freezing && setFreezing("unanswered"), FREEZE_PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [freezing]);
  const freeze = () => {
    setFreezing("asked");
    void press({ action: "freeze" });
  };
  return { freezing, freeze };
}
