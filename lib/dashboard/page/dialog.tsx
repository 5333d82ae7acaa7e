/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Problem } from "./parts.tsx";
import { useDashboard } from "./use_dashboard.ts";

/** So that the second half of a double click, or a held key, decides nothing. */
const ARMING_MS = 600;

/** `run` takes what was typed into the form. Null closes the dialog; any text keeps it open, and is shown. */
type Choice = { label: string; run(typed: Record<string, string>): Promise<string | null> };

type Props = {
  title: ComponentChildren;
  /** The main button. */
  confirm?: Choice;
  refuse?: Choice;
  /** Names the button that only closes a dialog which is to be read first. Without it, the first field has the focus. */
  dismissal?: string;
  /** Why nothing can be decided any more. */
  obstacle?: string;
  close(): void;
  children: ComponentChildren;
};

export function Dialog({ title, confirm, refuse, dismissal, obstacle, close, children }: Props) {
  const { link } = useDashboard();
  const [dialog, titleId] = [useRef<HTMLDialogElement>(null), useId()];
  const [phase, setPhase] = useState<"arming" | "ready" | "busy">("arming");
  const [failure, setFailure] = useState<string | null>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  useEffect(() => void setTimeout(() => setPhase("ready"), ARMING_MS), []);

  const isBusy = phase === "busy";
  const hindrance = obstacle ?? (link === "live" ? undefined : "The command is not answering. Trying again…");
  const isReady = phase === "ready" && !hindrance;
  const run = async (choice?: Choice) => {
    if (!isReady || !choice) return;
    setPhase("busy");
    setFailure(null);
    const typed = Object.fromEntries(new FormData(dialog.current!.querySelector("form")!));
    const failure = await choice.run(typed as Record<string, string>);
    if (failure === null) return dialog.current?.close();
    setFailure(failure);
    setPhase("ready");
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    void run(confirm);
  };
  return (
    <dialog
      ref={dialog}
      onClose={close}
      onCancel={(event) => isBusy && event.preventDefault()}
      aria-labelledby={titleId}
    >
      <form onSubmit={submit} aria-busy={isBusy}>
        {/* A review opens at its top, with no button under the Enter key. */}
        <h2 id={titleId} tabIndex={dismissal ? -1 : undefined} autofocus={!!dismissal}>{title}</h2>
        {children}
        <Problem text={isBusy ? undefined : hindrance ?? failure} />
        {isBusy && <p class="hint">Working…</p>}
        <footer>
          <button type="button" class="quiet" aria-disabled={isBusy} onClick={() => isBusy || dialog.current!.close()}>
            {dismissal ?? "Cancel"}
          </button>
          {refuse && (
            <button type="button" class="danger" aria-disabled={!isReady} onClick={() => run(refuse)}>
              {refuse.label}
            </button>
          )}
          {confirm && <button type="submit" class="primary" aria-disabled={!isReady}>{confirm.label}</button>}
        </footer>
      </form>
    </dialog>
  );
}

/** Asks for those of the two passphrases that the action needs and this wallet has. */
export function SecretFields({ needsOwner, needsKey }: { needsOwner?: boolean; needsKey?: boolean }) {
  const { view } = useDashboard();
  return (
    <>
      {needsOwner && view.isProtected && <PassphraseField name="ownerPassphrase" label="Owner's passphrase" />}
      {needsKey && view.needsKeyPassphrase && <PassphraseField />}
    </>
  );
}

export function PassphraseField({ name = "passphrase", label = "Passphrase of the key file" }) {
  return (
    <label>
      {label}
      <input name={name} type="password" required maxLength={1024} autocomplete="off" />
    </label>
  );
}
