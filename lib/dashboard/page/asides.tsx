/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import { Command } from "./command.tsx";
import { Badge, Card, Empty, ToCopy } from "./parts.tsx";
import { useDashboard } from "./use_dashboard.ts";
import { count, timeOf } from "./words.ts";

export function Receive() {
  const { view: { address, qr } } = useDashboard();
  return (
    <Card title="Receive">
      {address ? <ToCopy text={address} qr={qr} /> : (
        <Empty>
          No address is active, so nothing would be received by itself. Run <Command words="address activate 0" />.
        </Empty>
      )}
    </Card>
  );
}

export function Audit() {
  const { last, isChecking } = useDashboard().view.audit;
  return (
    <Check
      title="Audit"
      again={{ label: "Verify again", action: "verify", isChecking }}
      hasPassed={last && !last.problem}
      verdict={!last ? "Verifying…" : last.problem ? "The chain is broken" : "The chain verifies"}
    >
      {!last
        ? "Every receipt is being checked."
        : last.problem ?? `${count(last.count, "receipt")} at ${timeOf(last.at)}`}
    </Check>
  );
}

export function Health() {
  const { last, isChecking } = useDashboard().view.health;
  const failures = last?.failed.length;
  return (
    <Check
      title="Health"
      again={{ label: "Check again", action: "examine", isChecking }}
      hasPassed={last && !failures}
      verdict={!last ? "Checking…" : failures ? `${count(failures, "check")} failed` : "No check fails"}
    >
      The profile, key, node and work{last && ` at ${timeOf(last.at)}`}
    </Check>
  );
}

type CheckProps = {
  title: string;
  again: { label: string; action: "verify" | "examine"; isChecking: boolean };
  /** Undefined until the first check has ended. */
  hasPassed?: boolean;
  verdict: string;
  children: ComponentChildren;
};

function Check({ title, again: { label, action, isChecking }, hasPassed, verdict, children }: CheckProps) {
  const { press } = useDashboard();
  const isFirst = hasPassed === undefined;
  const again = (
    <button
      type="button"
      class="quiet"
      aria-disabled={isChecking || isFirst}
      onClick={() => press({ action })}
    >
      {label}
    </button>
  );
  return (
    <Card title={title} aside={again}>
      <div class="row">
        <Badge
          name={hasPassed === false ? "warning" : "shield"}
          tone={isFirst ? "plain" : hasPassed ? "good" : "bad"}
        />
        <div class="about">
          <p>{verdict}</p>
          <p class="hint">{children}</p>
        </div>
      </div>
    </Card>
  );
}
