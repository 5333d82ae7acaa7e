import { type Address, resolveAddress } from "../service/address.ts";
import { resolveTypedPath } from "../storage/profile_paths.ts";
import type { Option } from "./command.ts";
import type { Context } from "./context.ts";

/** The flags of a command that listens for HTTP. */
export function listenOptions(usual: string): Record<string, Option> {
  return {
    listen: { value: "HOST:PORT", help: `Where to listen (default ${usual}). Port 0 picks a free one` },
    "tls-cert": { value: "FILE", help: "Speak HTTPS with this PEM certificate chain. Restart after a renewal" },
    "tls-key": { value: "FILE", help: "The certificate's PEM private key" },
    "trusted-network": { help: "Allow plain HTTP beyond loopback: a TLS proxy or a private network protects the port" },
    "allow-host": { value: "NAME", multiple: true, help: "Also answer to this host name. May be repeated" },
  };
}

export function addressFromFlags(context: Context, usual: string): Address {
  const path = (flag: string) => {
    const typed = context.text(flag);
    return typed && resolveTypedPath(typed, `--${flag}`);
  };
  return resolveAddress({
    listen: context.text("listen") ?? usual,
    tlsCert: path("tls-cert"),
    tlsKey: path("tls-key"),
    trustedNetwork: !!context.options["trusted-network"],
    allowHosts: context.options["allow-host"] as string[] | undefined,
  });
}
