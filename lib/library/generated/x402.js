// deno-fmt-ignore-file
// deno-lint-ignore-file
// Generated from lib/library/x402.ts by scripts/build_library.ts. Do not edit.
// lib/protocol/address.ts
import { blake2b } from "@noble/hashes/blake2.js";
import { base32nopad } from "@scure/base";

// lib/core/errors.ts
var AttoError = class extends Error {
  name = "AttoError";
  code;
  details;
  constructor(code, message, options = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.details = options.details;
  }
};

// lib/protocol/hex.ts
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
function toHex(bytes) {
  return bytesToHex(bytes).toUpperCase();
}
var fromHex = hexToBytes;

// lib/protocol/address.ts
var ADDRESS_PREFIX = "atto://";
var ALPHABET = "abcdefghijklmnopqrstuvwxyz234567";
var CACHE_LIMIT = 4096;
var encoded = /* @__PURE__ */ new Map();
function toAddress(publicKey) {
  let address = encoded.get(publicKey);
  if (address) return address;
  const body = Uint8Array.of(0, ...fromHex(publicKey));
  address = ADDRESS_PREFIX + base32nopad.encode(Uint8Array.of(...body, ...blake2b(body, { dkLen: 5 }))).toLowerCase();
  if (encoded.size >= CACHE_LIMIT) encoded.clear();
  encoded.set(publicKey, address);
  return address;
}
function parseAddress(text) {
  const path = /^(?:atto:\/\/)?([a-z2-7]{61})$/i.exec(text.trim())?.[1]?.toLowerCase();
  if (!path) {
    throw new AttoError("INVALID_ADDRESS", "An address is atto:// and 61 characters of a-z and 2-7. Copy it again.");
  }
  const canonical = path.slice(0, -1) + ALPHABET[ALPHABET.indexOf(path.at(-1)) & ~1];
  const publicKey = toHex(base32nopad.decode(canonical.toUpperCase()).subarray(1, 33));
  if (toAddress(publicKey) !== ADDRESS_PREFIX + canonical) {
    throw new AttoError("INVALID_ADDRESS", "The address fails its checksum, so a character is wrong. Copy it again.");
  }
  return publicKey;
}
function canonicalAddress(text) {
  return toAddress(parseAddress(text));
}

// lib/protocol/amount.ts
var ATTO_DECIMALS = 9;
var RAW_PER_ATTO = 1000000000n;
var MAX_RAW = 18000000000n * RAW_PER_ATTO;
function splitDecimal(text, code = "INVALID_AMOUNT") {
  const match = /^(\d{1,80})(?:\.(\d{1,80}))?$/.exec(text.trim());
  if (match) return { whole: match[1], fraction: match[2] ?? "" };
  throw new AttoError(
    code,
    text.includes(",") ? "A comma in an amount is ambiguous: it could group thousands or start the decimals. Write 1000 or 1.5." : "An amount is digits with an optional dot and decimals, such as 12 or 0.5: no sign, exponent or unit."
  );
}
function parseAmount(text, unit) {
  const { whole, fraction } = splitDecimal(text);
  const decimals = unit === "ATTO" ? ATTO_DECIMALS : 0;
  const significant = fraction.replace(/0+$/, "");
  if (significant.length > decimals) {
    throw new AttoError("INVALID_AMOUNT", `The amount is finer than 1 RAW: ${unit} takes ${decimals} decimals.`);
  }
  const raw = BigInt(whole + significant.padEnd(decimals, "0"));
  if (raw > MAX_RAW) throw new AttoError("INVALID_AMOUNT", "The amount is above the supply of 18000000000 ATTO.");
  return raw;
}
function parsePositiveAmount(text, unit) {
  const raw = parseAmount(text, unit);
  if (raw === 0n) throw new AttoError("INVALID_AMOUNT", "The amount must be more than zero.");
  return raw;
}

// lib/x402/scheme.ts
var SCHEME = "exact";
var ASSET = "atto";
var EXTRA = { assetTransferMethod: "native", paymentFlow: "authorization" };
var SERVED_RESOURCE = "servedResource";

// lib/library/x402.ts
var ExactAttoServer = class {
  scheme = SCHEME;
  defaultAssetTransferMethod = EXTRA.assetTransferMethod;
  paymentFlows = {
    [EXTRA.assetTransferMethod]: { supported: [EXTRA.paymentFlow], default: EXTRA.paymentFlow }
  };
  /** A price is in ATTO, such as "0.01" or "0.01 ATTO", or in RAW as `{ asset: "atto", amount: "10000000" }`. */
  // deno-lint-ignore require-await
  async parsePrice(price) {
    const { asset, amount, extra } = typeof price === "object" ? price : { asset: ASSET, amount: price, extra: {} };
    const text = `${amount}`.trim();
    if (asset !== ASSET || text.startsWith("$")) {
      throw new TypeError('An Atto price is in ATTO, such as "0.01", or is { asset: "atto", amount: RAW }.');
    }
    const raw = typeof price === "object" ? parsePositiveAmount(text, "RAW") : parsePositiveAmount(text.replace(/atto$/i, ""), "ATTO");
    return { asset, amount: raw.toString(), extra };
  }
  /** Buyers refuse any spelling of `payTo` but the canonical one. */
  // deno-lint-ignore require-await
  async enhancePaymentRequirements(requirements) {
    return { ...requirements, payTo: canonicalAddress(requirements.payTo) };
  }
  /** The payment's own `resource` is the buyer's word, so the facilitator is also told what was served. */
  enrichSettlementPayload(context) {
    const url = context.transportContext?.request?.adapter?.getUrl();
    return Promise.resolve(url ? { [SERVED_RESOURCE]: url.split("?")[0] } : void 0);
  }
};
export {
  ExactAttoServer
};
