/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import { Command, knowsProgram } from "./command.tsx";
import { Badge } from "./parts.tsx";

const REASONS: Record<string, [title: string, detail: string]> = {
  ended: [
    "This session has ended",
    "The command is no longer running. Your agents and their limits carry on as before.",
  ],
  lost: [
    "The command is not answering",
    "It has ended, is suspended or cannot be reached. This page comes back by itself if it answers. Until then " +
    "nothing here can stop your agents, who carry on within their limits.",
  ],
  used: ["This link has been used", "It works once. If it was not you who used it, press Ctrl-C in its terminal now."],
  expired: ["This link has expired", "It was not used in time."],
  unknown: ["This tab has no session", "Only the link that the command prints can open the dashboard."],
};

/** All that is shown without a session. */
export function Closed({ why = "unknown" }: { why?: string }) {
  const [title, detail] = REASONS[why]!;
  return (
    <main class="closed">
      <Badge name={why === "ended" || why === "lost" ? "power" : "lock"} tone="plain" />
      <h1>{title}</h1>
      <p>{detail}</p>
      <p>
        For a new session, run {knowsProgram() ? <Command words="dashboard" /> : "the same dashboard command again"}
        {" "}
        in a terminal.
        {why === "lost" && knowsProgram() && (
          <>
            To freeze the wallet, run <Command words="freeze" />.
          </>
        )}
      </p>
    </main>
  );
}
