/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { DAY_MS } from "../../core/clock.ts";
import type { Fact } from "../../presenters/payments.ts";
import { splitQuotes, tidied } from "../../presenters/quoting.ts";
import { describePrice, dollars } from "../../presenters/worth.ts";
import type { Amount } from "../../protocol/amount.ts";
import { useDashboard } from "./use_dashboard.ts";
import { dateOf, fromNow, inAtto, inLocalTime, momentOf, shortAddress } from "./words.ts";

const COPIED_MS = 2000;
/** Amounts, addresses and hashes in a presenter's words. */
const FIGURES = /(\d[\d.]* ATTO|atto:\/\/[a-z2-7]{61}|\b[0-9A-F]{64}\b)/;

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

type CardProps = Parent & { title: string; aside?: ComponentChildren; class?: string };

export function Card({ title, aside, class: kind = "", children }: CardProps) {
  return (
    <section class={`card ${kind}`} aria-label={title}>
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

/** A presenter's words, with what they quote of others set apart, and their times as the browser tells time. */
export function Quoting({ text }: { text: string }) {
  const ours = (words: string) =>
    inLocalTime(words).split(FIGURES).map((part, at) =>
      at % 2 === 0 ? part : <span key={at} class={part.endsWith(" ATTO") ? "amount" : "address"}>{part}</span>
    );
  const parts = splitQuotes(text);
  return (
    <>{parts.map((part, at) => at % 2 === 0 ? ours(part) : <bdi key={at} class="theirs">{part.slice(1, -1)}</bdi>)}</>
  );
}

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(({ name, value, isWarning }, place) => (
        <div key={place}>
          <dt>{name}</dt>
          <dd class={isWarning ? "caution" : undefined}>
            <Quoting text={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Payee({ address, name }: { address: string; name?: { label: string } }) {
  return name ? <Theirs text={name.label} /> : <span class="address">{shortAddress(address)}</span>;
}

export function Money({ amount }: { amount: Amount }) {
  return <span class="amount">{inAtto(amount)}</span>;
}

/** At the latest price that the wallet has seen, if there is one. */
export function Worth({ amount }: { amount: Amount }) {
  const { price } = useDashboard().view;
  if (!price || amount.raw === "0") return null;
  return <span class="hint amount" title={describePrice(price)}>≈ {dollars(amount.raw, price)}</span>;
}

export function When({ at }: { at: number }) {
  const { now } = useDashboard().view;
  return <time title={momentOf(at)}>{now - at > 2 * DAY_MS ? dateOf(at) : fromNow(at, now)}</time>;
}

export function Notice({ tone, children }: Parent & { tone: Tone }) {
  return (
    <p class={`banner ${tone}`}>
      <span>{children}</span>
    </p>
  );
}

export function Problem({ text }: { text?: string | null }) {
  return text ? <p class="banner bad" role="alert">{text}</p> : null;
}

type Button = { label: string; run(): void };
type TaskProps = Parent & { icon: IconName; tone: Tone; title: ComponentChildren; button?: Button; other?: Button };

/** A row of a list, with what can be done about it. */
export function Task({ icon, tone, title, button, other, children }: TaskProps) {
  return (
    <li class="row">
      <Badge name={icon} tone={tone} />
      <div class="about">
        <p>
          <strong>{title}</strong>
        </p>
        <p class="hint">{children}</p>
      </div>
      <div class="actions">
        {[other, button].map((one) =>
          one && <button key={one.label} type="button" onClick={one.run}>{one.label}</button>
        )}
      </div>
    </li>
  );
}

type SelectProps = {
  label: string;
  name: string;
  /** Words by value. */
  choices: Record<string, string>;
  first?: string;
  disabled?: boolean;
  onChange?(value: string): void;
};

export function Select({ label, choices, first, onChange, ...rest }: SelectProps) {
  // A number as a key would otherwise come before the empty one.
  const options = Object.entries(choices).sort(([a], [b]) => Number(b === "") - Number(a === ""));
  return (
    <label>
      {label}
      <select {...rest} onChange={({ currentTarget }) => onChange?.(currentTarget.value)}>
        {options.map(([value, words]) => (
          <option key={value} value={value} {...{ defaultSelected: value === first }}>{words}</option>
        ))}
      </select>
    </label>
  );
}

/** Text to copy, and its QR code. */
export function ToCopy({ text, qr }: { text: string; qr?: boolean[][] }) {
  const [label, setLabel] = useState("Copy");
  const copy = async () => {
    setLabel(await navigator.clipboard.writeText(text).then(() => "Copied", () => "Not copied"));
    setTimeout(() => setLabel("Copy"), COPIED_MS);
  };
  const modules = qr?.flatMap((row, y) => row.map((isDark, x) => isDark ? `M${x} ${y}h1v1h-1z` : "")).join("");
  return (
    <div class="to-copy">
      {qr && (
        <svg viewBox={`0 0 ${qr.length} ${qr.length}`} role="img" aria-label="QR code">
          <path d={modules} />
        </svg>
      )}
      <div>
        <p class="address">{text}</p>
        <button type="button" onClick={copy}>
          <Icon name="copy" />
          {label}
        </button>
      </div>
    </div>
  );
}
