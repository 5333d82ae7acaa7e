/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { Action } from "../requests.ts";
import type { View } from "../view.ts";
import { Icon, Tag } from "./parts.tsx";
import type { Restart } from "./restart.tsx";

const ACCESS = { "read-only": "Agents can only look", receive: "Agents can only receive", spend: "Agents can spend" };

type Props = { view: View; press(action: Action): void; open(kind: Restart): void };

/** Stopping takes one press, and starting again asks first. */
export function Header({ view, press, open }: Props) {
  const { frozen, paused, lock, access } = view;
  const isLocked = lock === "locked";
  const isStopped = frozen || paused || isLocked;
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
        {isLocked && <Tag tone="warn">Locked</Tag>}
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
        <button type="button" onClick={() => frozen ? open("unfreeze") : press({ action: "freeze" })}>
          <Icon name="freeze" />
          {frozen ? "Unfreeze" : "Freeze"}
        </button>
      </div>
    </header>
  );
}
