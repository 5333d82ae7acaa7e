// Desktop notifications, through a program that comes with the system. The text is always data to that program, as an
// argument or a variable, and never part of a script.

import { deadline, systemClock } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import type { Message } from "../presenters/notifications.ts";
import { findSessionBus } from "../vault/keys/session_bus.ts";
import { DESKTOP_USES_BUS, whyNoDesktop } from "../vault/profile/notify_facts.ts";
import type { Channel } from "./channel.ts";

const LIMIT_MS = 15_000;
const SERVICE = "org.freedesktop.Notifications";

const APPLE_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

/** Windows shows toasts only for a registered application, which PowerShell is. */
const POWERSHELL_SCRIPT = `
  $ErrorActionPreference = 'Stop';
  $manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime];
  $xml = $manager::GetTemplateContent('ToastText02');
  $texts = $xml.GetElementsByTagName('text');
  $null = $texts.Item(0).AppendChild($xml.CreateTextNode($env:ATTO_TITLE));
  $null = $texts.Item(1).AppendChild($xml.CreateTextNode($env:ATTO_BODY));
  $application = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe';
  $manager::CreateToastNotifier($application).Show([Windows.UI.Notifications.ToastNotification]::new($xml))`;

export { whyNoDesktop };

export const desktopChannel: Channel = {
  async send({ event, message }, signal) {
    const { title, body } = message!;
    const absence = whyNoDesktop();
    if (absence) throw new AttoError("SERVER_UNAVAILABLE", absence);
    if (DESKTOP_USES_BUS) return await notifyOverBus(event.id, message!, signal);
    if (Deno.build.os === "darwin") await run("/usr/bin/osascript", ["-e", APPLE_SCRIPT, title, body], {}, signal);
    else {
      const args = ["-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT.replaceAll("\n", "")];
      await run("powershell.exe", args, { ATTO_TITLE: title, ATTO_BODY: body }, signal);
    }
  },
  [Symbol.dispose]() {},
};

async function notifyOverBus(id: string, { title, body }: Message, signal: AbortSignal): Promise<void> {
  const readsMarkup = (await callService("GetCapabilities", [], signal)).includes("'body-markup'");
  const text = readsMarkup ? body.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") : body;
  // With this hint, many daemons let a repeat replace the first notification.
  const hints = `{"x-canonical-private-synchronous": <${variant(id)}>}`;
  const [replaces, actions, lifeMs] = ["0", "[]", "-1"];
  const args = [variant("atto-mcp"), replaces, variant(""), variant(title), variant(text), actions, hints, lifeMs];
  await callService("Notify", args, signal);
}

/** A string in GVariant's text format. It is all ASCII, so that no locale changes it. */
function variant(text: string): string {
  const escape = (character: string) => `\\U${character.codePointAt(0)!.toString(16).padStart(8, "0")}`;
  return `"${text.replace(/[^ -~]|["\\]/gu, escape)}"`;
}

function callService(method: string, args: string[], signal: AbortSignal): Promise<string> {
  const call = ["--dest", SERVICE, "--object-path", `/${SERVICE.replaceAll(".", "/")}`, "--method"];
  const env = { DBUS_SESSION_BUS_ADDRESS: findSessionBus() ?? "" };
  return run("gdbus", ["call", "--session", ...call, `${SERVICE}.${method}`, "--", ...args], env, signal);
}

async function run(program: string, args: string[], env: Record<string, string>, signal: AbortSignal): Promise<string> {
  using limit = deadline(systemClock, LIMIT_MS, signal);
  try {
    const command = new Deno.Command(program, { args, env, stdin: "null", stderr: "null", signal: limit.signal });
    const { success, stdout } = await command.output();
    if (success) return new TextDecoder().decode(stdout);
  } catch (cause) {
    const advice = DESKTOP_USES_BUS ? " It comes with GLib, in a package such as libglib2.0-bin." : "";
    throw new AttoError("SERVER_UNAVAILABLE", `${program} could not be started.${advice}`, { cause });
  }
  throw new AttoError("SERVER_UNAVAILABLE", "No notification service took the message.");
}
