/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import { splitQuotes, tidied } from "../../presenters/quoting.ts";
import { dayOf, fromNow, timeOf } from "./words.ts";

const ICONS = {
  in: "M17 7 7 17m0-8v8h8",
  out: "M7 17 17 7M9 7h8v8",
  freeze: "M12 3v18M4.2 7.5l15.6 9m0-9-15.6 9M9.5 4.5 12 7l2.5-2.5m-5 15L12 17l2.5 2.5",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  unlock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 6.8-1.2",
  check: "m5 12.5 4.5 4.5L19 7.5",
  shield: "M12 3 5 6v5.5c0 4.3 2.8 7.7 7 9.5 4.2-1.8 7-5.2 7-9.5V6zm-3 9 2.2 2.2L15 10.4",
  warning: "M12 4 3 19.5h18zm0 6v4.5m0 2.5v.01",
  limits: "M4 8h9m4 0h3M4 16h3m4 0h9M13 8a2 2 0 1 0 4 0 2 2 0 0 0-4 0m-6 8a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  power: "M12 3v9M7 6.5a8 8 0 1 0 10 0",
  mark: "M18 6v12m0-6a6 6 0 1 1-12 0 6 6 0 0 1 12 0",
};

export type IconName = keyof typeof ICONS;
export type Tone = "good" | "warn" | "bad" | "cold" | "plain";
type Parent = { children: ComponentChildren };

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Badge({ name, tone }: { name: IconName; tone: Tone }) {
  return (
    <span class={`badge ${tone}`}>
      <Icon name={name} />
    </span>
  );
}

export function Tag({ tone = "plain", children }: Parent & { tone?: Tone }) {
  return <span class={`tag ${tone}`}>{children}</span>;
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: Parent) {
  return <p class="empty">{children}</p>;
}

/** Someone else's words: nothing in them can hide, or reorder what stands beside them. */
export function Theirs({ text }: { text: string }) {
  return <bdi class="theirs">{tidied(text, 1)}</bdi>;
}

/** A presenter's words, with what they quote of others set apart. */
export function Quoting({ text }: { text: string }) {
  const parts = splitQuotes(text);
  return <>{parts.map((part, at) => at % 2 === 0 ? part : <bdi key={at} class="theirs">{part.slice(1, -1)}</bdi>)}</>;
}

export function When({ at, now }: { at: number; now: number }) {
  return <time title={`${dayOf(at)}, ${timeOf(at)}`}>{fromNow(at, now)}</time>;
}
