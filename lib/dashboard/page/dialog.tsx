/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Action } from "../requests.ts";
import type { Act } from "./use_dashboard.ts";

/** So that the second half of a double click, or a held key, decides nothing. */
const ARMING_MS = 600;

/** A button's action is made from what was typed into the form's fields. */
type Choice = { label: string; action(typed: Record<string, string>): Action };

type Props = {
  title: string;
  /** The main button. */
  confirm: Choice;
  refuse?: Choice;
  /** Why nothing can be decided any more. */
  obstacle?: string;
  act: Act;
  close(): void;
  children: ComponentChildren;
};

export function Dialog({ title, confirm, refuse, obstacle, act, close, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [phase, setPhase] = useState<"arming" | "ready" | "busy">("arming");
  const [failure, setFailure] = useState<string | null>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  useEffect(() => void setTimeout(() => setPhase("ready"), ARMING_MS), []);

  const isReady = phase === "ready" && !obstacle;
  const dismiss = () => dialog.current?.close();
  const run = async ({ action }: Choice) => {
    if (!isReady) return;
    setPhase("busy");
    setFailure(null);
    const typed = Object.fromEntries(new FormData(dialog.current!.querySelector("form")!));
    const failure = await act(action(typed as Record<string, string>));
    if (!failure) return dismiss();
    setFailure(failure);
    setPhase("ready");
  };
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    void run(confirm);
  };
  const problem = phase !== "busy" && (obstacle ?? failure);
  return (
    <dialog ref={dialog} onClose={close} aria-labelledby="dialog-title">
      <form onSubmit={submit}>
        {/* A review opens at its top, with no button under the Enter key. */}
        <h2 id="dialog-title" tabIndex={refuse && -1} autofocus={!!refuse}>{title}</h2>
        {children}
        {problem && <p class="banner bad" role="alert">{problem}</p>}
        <footer>
          <button type="button" class="quiet" onClick={dismiss}>{refuse ? "Decide later" : "Cancel"}</button>
          {refuse && (
            <button type="button" class="danger" aria-disabled={!isReady} onClick={() => run(refuse)}>
              {refuse.label}
            </button>
          )}
          <button type="submit" class="primary" aria-disabled={!isReady}>{confirm.label}</button>
        </footer>
      </form>
    </dialog>
  );
}

export function PassphraseField() {
  return (
    <label>
      Passphrase of the key file
      <input name="passphrase" type="password" required maxLength={1024} autocomplete="off" />
    </label>
  );
}
