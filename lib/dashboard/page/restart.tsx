/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { Dialog, PassphraseField } from "./dialog.tsx";
import { useDashboard } from "./use_dashboard.ts";

export type Restart = "unfreeze" | "unlock";

/** Lets agents sign again. */
export function RestartDialog({ kind, close }: { kind: Restart; close(): void }) {
  const { act } = useDashboard();
  if (kind === "unfreeze") {
    return (
      <Dialog
        title="Unfreeze the wallet?"
        confirm={{ label: "Unfreeze", run: () => act({ action: kind }) }}
        close={close}
      >
        <p>Agents can sign again, within their limits. Payments that were held up may go out at once.</p>
      </Dialog>
    );
  }
  const run = ({ passphrase = "" }: Record<string, string>) => act({ action: kind, passphrase });
  return (
    <Dialog title="Unlock the wallet" confirm={{ label: "Unlock", run }} close={close}>
      <p>
        The servers that are running now can sign until they have been idle for 30 minutes, and for 4 hours at most.
      </p>
      <PassphraseField />
    </Dialog>
  );
}
