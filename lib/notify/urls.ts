// The URL of a destination, as the owner types it.

import { AttoError } from "../core/errors.ts";

export const PUBLIC_NTFY = "https://ntfy.sh";
const MAX_URL_LENGTH = 2048;
export const UNENCRYPTED = "This URL is plain http, so anyone on the way can read and change what is sent.";

/** No error repeats the URL, which may hold a secret. */
export function parseUrl(typed: string): URL {
  const text = typed.trim();
  const url = text.length <= MAX_URL_LENGTH ? URL.parse(/^[a-z]+:\/\//i.test(text) ? text : `https://${text}`) : null;
  // A host with a wildcard would widen the Worker's permission.
  if (!url || !["http:", "https:"].includes(url.protocol) || !/^[\w.:[\]-]+$/.test(url.hostname)) {
    throw new AttoError("INVALID_INPUT", `URL is an http or https address of at most ${MAX_URL_LENGTH} characters.`);
  }
  if (url.username || url.password) {
    throw new AttoError(
      "INVALID_INPUT",
      "Leave the user and password out of the URL. ntfy takes --token, and a webhook is signed.",
    );
  }
  url.hash = "";
  return url;
}

export function isUnencrypted({ protocol, hostname }: URL): boolean {
  return protocol === "http:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** `ownTopic` is empty unless the URL names a topic. */
export function parseNtfyUrl(typedUrl: string): { url: URL; ownTopic: string } {
  const url = parseUrl(typedUrl);
  const ownTopic = url.pathname.replace(/^\/|\/+$/g, "");
  if (url.search || !/^[\w-]{0,64}$/.test(ownTopic)) {
    throw new AttoError(
      "INVALID_INPUT",
      `Give the ntfy server's URL, such as ${PUBLIC_NTFY}, with no path but an optional topic.`,
    );
  }
  return { url, ownTopic };
}
