/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import type { View } from "../view.ts";
import { Command } from "./command.tsx";
import { Icon, type IconName, type Tone } from "./parts.tsx";

type Props = { tone: Tone; icon: IconName; title: string; children: ComponentChildren };

export function Banner({ tone, icon, title, children }: Props) {
  return (
    <div class={`banner ${tone}`} role="alert">
      <Icon name={icon} />
      <p>
        <strong>{title}.</strong> {children}
      </p>
    </div>
  );
}

/** Whatever is out of the ordinary. */
export function Banners({ view: { audit, frozen, lock, chain } }: { view: View }) {
  return (
    <>
      {audit.last?.problem && (
        <Banner tone="bad" icon="warning" title="The audit does not verify">
          {audit.last.problem} Freeze the wallet, keep its files, and run <Command words="doctor" />.
        </Banner>
      )}
      {frozen && (
        <Banner tone="cold" icon="freeze" title="The wallet is frozen">
          Nothing is signed, in any process, until you unfreeze it.
        </Banner>
      )}
      {lock === "partly" && (
        <Banner tone="warn" icon="lock" title="A server is locked">
          Its agents cannot sign until you unlock it. Another has a passphrase file, and can.
        </Banner>
      )}
      {lock === "locked" && (
        <Banner tone="warn" icon="lock" title="The wallet is locked">
          Agents cannot sign until you unlock it.
        </Banner>
      )}
      {lock === "unlocked" && (
        <Banner tone="plain" icon="unlock" title="Unlocked in a running server">
          A server locks again after 30 idle minutes, after 4 hours, or when it restarts.
        </Banner>
      )}
      {chain.problem && (
        <Banner tone="warn" icon="warning" title="The node cannot be read">
          What you see is the wallet's own record. You can still approve, reject and freeze.{" "}
          <span class="cause">{chain.problem}</span>
        </Banner>
      )}
    </>
  );
}
