// Generated from manifests/ by `deno task generate`. Edit those, not this.

import * as z from "zod/v4";
import * as rules from "../rules.ts";
import type { ToolName } from "./catalogue.ts";
import type { Inputs } from "./shapes.ts";

/** Functions, so that a tool's validator is built only when that tool is called. */
export const VALIDATORS: { [Name in ToolName]: () => z.ZodType<Inputs[Name]> } = {
  wallet_status: () => z.strictObject({}),
  wallet_configure: () =>
    z.strictObject({
      network: z.enum(["LIVE", "BETA", "DEV", "LOCAL"]).optional(),
      nodeUrl: rules.url(z.string().min(1).max(2048)).optional(),
      workerUrl: rules.url(z.string().min(1).max(2048)).optional(),
      representative: z.string().min(1).max(128).optional(),
      autoReceive: z.boolean().optional(),
      minReceiveRaw: z.string().min(1).max(80).optional(),
      nodeBatchSize: z.int().min(1).max(1000).nullable().optional(),
      work: z.enum(["auto", "remote", "local"]).optional(),
    }).check(
      rules.atLeastOne([
        "network",
        "nodeUrl",
        "workerUrl",
        "representative",
        "autoReceive",
        "minReceiveRaw",
        "nodeBatchSize",
        "work",
      ]),
    ),
  address_add: () => z.strictObject({}),
  address_derive: () => z.strictObject({ index: z.int().min(0).max(2147483647).default(0) }),
  address_list: () => z.strictObject({}),
  address_activate: () => z.strictObject({ index: z.int().min(0).max(2147483647) }),
  address_deactivate: () => z.strictObject({ index: z.int().min(0).max(2147483647) }),
  account_get: () =>
    z.strictObject({
      address: z.string().min(1).max(128).optional(),
      index: z.int().min(0).max(2147483647).optional(),
      addresses: z.array(z.string().min(1).max(128)).min(1).max(100).optional(),
    }).check(rules.atMostOne(["address", "index", "addresses"])),
  balances_get: () =>
    z.strictObject({
      index: z.int().min(0).max(2147483647).optional(),
      addresses: z.array(z.string().min(1).max(128)).min(1).max(100).optional(),
      all: z.boolean().optional(),
    }).check(rules.atMostOne(["index", "addresses", "all"])),
  transaction_get: () => z.strictObject({ hash: rules.hex(z.string().min(64).max(64)) }),
  entry_get: () => z.strictObject({ hash: rules.hex(z.string().min(64).max(64)) }),
  representative_weight: () => z.strictObject({ address: z.string().min(1).max(128) }),
  representative_change: () =>
    z.strictObject({ index: z.int().min(0).max(2147483647).default(0), representative: z.string().min(1).max(128) }),
  history_list: () =>
    z.strictObject({
      event: z.enum(["entry", "transaction"]).default("entry"),
      index: z.int().min(0).max(2147483647).optional(),
      addresses: z.array(z.string().min(1).max(128)).min(1).max(100).optional(),
      order: z.enum(["oldest", "newest"]).default("oldest"),
      fromHeight: rules.digits(z.string().min(1).max(40)).optional(),
      toHeight: rules.digits(z.string().min(1).max(40)).optional(),
      limit: z.int().min(1).max(1000).default(100),
      last: z.int().min(1).max(1000).optional(),
      timeoutMs: z.int().min(100).max(30000).default(3000),
      cursor: z.string().min(1).max(16384).optional(),
    }).check(rules.atMostOne(["index", "addresses"])),
  send: () =>
    z.strictObject({
      destination: z.string().min(1).max(512).optional(),
      destinationIndex: z.int().min(0).max(2147483647).optional(),
      destinationLabel: rules.label(z.string().min(1).max(1024)).optional(),
      amount: z.string().min(1).max(80).optional(),
      unit: z.enum(["ATTO", "RAW", "USD"]).optional(),
      index: z.int().min(0).max(2147483647).optional(),
      budget: z.string().min(1).max(64).optional(),
      reason: z.string().min(0).max(500).optional(),
      metadata: rules.metadata(rules.jsonObject()).optional(),
      requestId: z.string().min(1).max(128),
      waitMs: z.int().min(0).max(40000).optional(),
    }).check(rules.exactlyOne(["destination", "destinationIndex", "destinationLabel"])),
  send_preview: () =>
    z.strictObject({
      destination: z.string().min(1).max(512).optional(),
      destinationIndex: z.int().min(0).max(2147483647).optional(),
      destinationLabel: rules.label(z.string().min(1).max(1024)).optional(),
      amount: z.string().min(1).max(80).optional(),
      unit: z.enum(["ATTO", "RAW", "USD"]).optional(),
      index: z.int().min(0).max(2147483647).optional(),
      budget: z.string().min(1).max(64).optional(),
      reason: z.string().min(0).max(500).optional(),
      metadata: rules.metadata(rules.jsonObject()).optional(),
      requestId: z.string().min(1).max(128).optional(),
    }).check(rules.exactlyOne(["destination", "destinationIndex", "destinationLabel"])),
  send_cancel: () => z.strictObject({ requestId: z.string().min(1).max(128) }),
  pool_get: () => z.strictObject({}),
  journal_list: () =>
    z.strictObject({
      limit: z.int().min(1).max(100).default(50),
      cursor: z.string().min(1).max(16384).optional(),
      status: z.enum(["reserved", "signed", "published", "unknown", "failed"]).optional(),
      recipient: z.string().min(1).max(1024).optional(),
      budget: z.string().min(1).max(64).optional(),
      since: z.string().min(1).max(40).optional(),
      until: z.string().min(1).max(40).optional(),
      brief: z.boolean().optional(),
    }),
  journal_get: () => z.strictObject({ requestId: z.string().min(1).max(128) }),
  paid_fetch: () =>
    z.strictObject({
      url: z.string().min(1).max(8192),
      method: z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]).optional(),
      headers: z.record(z.string(), z.string()).optional(),
      body: z.string().min(0).max(262144).optional(),
      maxAmount: z.string().min(1).max(80),
      unit: z.enum(["ATTO", "RAW"]).optional(),
      requestId: z.string().min(1).max(128),
      budget: z.string().min(1).max(64).optional(),
      reason: z.string().min(0).max(500).optional(),
      offset: z.int().min(0).optional(),
    }),
  x402_sign: () =>
    z.strictObject({
      requirements: rules.jsonObject(),
      url: z.string().min(1).max(8192).optional(),
      maxAmount: z.string().min(1).max(80),
      requestId: z.string().min(1).max(128),
    }),
  x402_finish: () => z.strictObject({ requestId: z.string().min(1).max(128), refused: z.boolean() }),
  send_batch: () =>
    z.strictObject({
      batchId: z.string().min(1).max(128),
      payments: z.array(
        z.strictObject({
          destination: z.string().min(1).max(512).optional(),
          destinationLabel: rules.label(z.string().min(1).max(1024)).optional(),
          amount: z.string().min(1).max(80),
          unit: z.enum(["ATTO", "RAW"]).optional(),
          reason: z.string().min(0).max(500).optional(),
        }),
      ).min(1).max(10000).optional(),
      budget: z.string().min(1).max(64).optional(),
      waitMs: z.int().min(0).max(40000).optional(),
    }),
  spending_summary: () =>
    z.strictObject({
      since: z.string().min(1).max(40).optional(),
      until: z.string().min(1).max(40).optional(),
      by: z.enum(["payee", "day", "budget", "agent"]).default("payee"),
    }),
  receivables_list: () =>
    z.strictObject({
      index: z.int().min(0).max(2147483647).optional(),
      addresses: z.array(z.string().min(1).max(128)).min(1).max(100).optional(),
      minAmountRaw: z.string().min(1).max(80).default("0"),
      limit: z.int().min(1).max(1000).default(100),
      timeoutMs: z.int().min(100).max(30000).optional(),
    }).check(rules.atMostOne(["index", "addresses"])),
  receive: () =>
    z.strictObject({
      index: z.int().min(0).max(2147483647).default(0),
      hash: rules.hex(z.string().min(64).max(64)),
      representative: z.string().min(1).max(128).optional(),
    }),
  receive_all: () =>
    z.strictObject({
      index: z.int().min(0).max(2147483647).default(0),
      limit: z.int().min(1).max(1000).default(100),
      timeoutMs: z.int().min(100).max(30000).optional(),
      representative: z.string().min(1).max(128).optional(),
    }),
  invoice_create: () =>
    z.strictObject({
      id: z.string().min(1).max(128),
      amount: z.string().min(1).max(80).optional(),
      unit: z.enum(["USD", "ATTO", "RAW"]).default("ATTO"),
      memo: z.string().min(0).max(500).optional(),
      expiresInSeconds: z.int().min(1).max(315360000).optional(),
    }),
  invoice_get: () => z.strictObject({ id: z.string().min(1).max(128), waitMs: z.int().min(0).max(40000).optional() }),
  invoice_list: () =>
    z.strictObject({
      limit: z.int().min(1).max(100).default(50),
      cursor: z.string().min(1).max(16384).optional(),
      status: z.enum(["open", "partial", "paid", "overpaid", "expired", "cancelled"]).optional(),
    }),
  invoice_cancel: () => z.strictObject({ id: z.string().min(1).max(128) }),
  invoice_refund: () => z.strictObject({ id: z.string().min(1).max(128) }),
  limits_get: () => z.strictObject({}),
  limits_propose: () =>
    z.strictObject({
      policy: z.strictObject({
        perRequest: z.strictObject({ amount: z.string().min(1).max(80), unit: z.enum(["ATTO", "RAW"]) }).nullable(),
        rolling: z.array(
          z.strictObject({
            days: z.int().min(1).max(36500),
            amount: z.string().min(1).max(80),
            unit: z.enum(["ATTO", "RAW"]),
          }),
        ).min(0).max(100),
      }).optional(),
      access: z.enum(["read-only", "receive", "spend"]).optional(),
      pool: z.strictObject({
        indexes: rules.unique(z.array(z.int().min(0).max(2147483647)).min(1).max(100)),
        consolidate: z.boolean(),
      }).optional(),
      recipientAllowlist: z.array(z.string().min(1).max(128)).min(0).max(100).nullable().optional(),
      sites: z.array(z.string().min(1).max(300)).min(0).max(100).optional(),
      messageSigningIndexes: rules.unique(z.array(z.int().min(0).max(2147483647)).min(0).max(100)).optional(),
      askAbove: z.strictObject({ amount: z.string().min(1).max(80), unit: z.enum(["ATTO", "RAW"]) }).nullable()
        .optional(),
      accessExpiresAt: z.int().min(0).max(8640000000000000).nullable().optional(),
      paymentsPerMinute: z.int().min(1).max(1000000).optional(),
      confirmInClient: z.boolean().optional(),
      budgets: rules.budgetNames(z.record(z.string(), z.string().min(1).max(80).nullable())).optional(),
      tighten: z.boolean().optional(),
    }),
  wallet_freeze: () => z.strictObject({}),
  wallet_lock: () => z.strictObject({}),
  labels_set: () =>
    z.strictObject({
      address: z.string().min(1).max(128).optional(),
      index: z.int().min(0).max(2147483647).optional(),
      label: rules.label(z.string().min(1).max(1024)),
    }).check(rules.exactlyOne(["address", "index"])),
  labels_remove: () =>
    z.strictObject({ address: z.string().min(1).max(128).optional(), index: z.int().min(0).max(2147483647).optional() })
      .check(rules.exactlyOne(["address", "index"])),
  labels_get: () =>
    z.strictObject({
      address: z.string().min(1).max(128).optional(),
      index: z.int().min(0).max(2147483647).optional(),
      refresh: z.boolean().optional(),
    }).check(rules.exactlyOne(["address", "index"])),
  labels_list: () =>
    z.strictObject({
      all: z.boolean().optional(),
      search: z.string().min(0).max(4096).optional(),
      refresh: z.boolean().optional(),
    }),
  metrics_get: () => z.strictObject({}),
  price_quote: () =>
    z.strictObject({
      amount: z.string().min(1).max(80),
      from: z.enum(["USD", "ATTO", "RAW"]).optional(),
      to: z.enum(["USD", "ATTO", "RAW"]).optional(),
    }),
  terms_get: () => z.strictObject({}),
  terms_accept: () => z.strictObject({ version: z.string().min(1).max(128), accepted: z.literal(true) }),
  events_wait: () =>
    z.strictObject({
      cursor: z.string().min(1).max(64).optional(),
      types: z.array(
        z.enum([
          "payment.waiting",
          "payment.approved",
          "payment.rejected",
          "payment.confirmed",
          "payment.failed",
          "proposal.waiting",
          "proposal.decided",
          "funds.received",
          "invoice.paid",
          "sale.settled",
          "wallet.paused",
          "wallet.frozen",
          "node.down",
          "node.up",
        ]),
      ).optional(),
      waitMs: z.int().min(0).max(40000).optional(),
    }),
  watch_start: () =>
    z.strictObject({
      event: z.enum(["account", "transaction", "entry", "receivable"]),
      index: z.int().min(0).max(2147483647).optional(),
      addresses: z.array(z.string().min(1).max(128)).min(1).max(100).optional(),
      hash: rules.hex(z.string().min(64).max(64)).optional(),
      networkWide: z.boolean().optional(),
      fromHeight: rules.digits(z.string().min(1).max(40)).optional(),
      toHeight: rules.digits(z.string().min(1).max(40)).optional(),
      minAmountRaw: z.string().min(1).max(80).optional(),
      resume: z.boolean().optional(),
    }).check(
      rules.atMostOne(["index", "addresses", "hash", "networkWide"]),
      rules.never({ event: "receivable", networkWide: true }),
    ),
  watch_list: () => z.strictObject({}),
  watch_read: () =>
    z.strictObject({
      id: z.string().min(1).max(128),
      cursor: z.int().min(0).default(0),
      limit: z.int().min(1).max(1000).default(100),
      waitMs: z.int().min(0).max(40000).optional(),
    }),
  watch_stop: () => z.strictObject({ id: z.string().min(1).max(128) }),
  message_sign: () =>
    z.strictObject({
      index: z.int().min(0).max(2147483647),
      message: rules.messageBytes(z.string().min(0).max(65536)).optional(),
      messageHex: rules.hex(z.string().min(0).max(131072)).optional(),
    }).check(rules.exactlyOne(["message", "messageHex"])),
  message_verify: () =>
    z.strictObject({
      message: rules.messageBytes(z.string().min(0).max(65536)).optional(),
      messageHex: rules.hex(z.string().min(0).max(131072)).optional(),
      address: z.string().min(1).max(128).optional(),
      publicKey: rules.hex(z.string().min(64).max(64)).optional(),
      signature: rules.hex(z.string().min(128).max(128)),
    }).check(rules.exactlyOne(["message", "messageHex"]), rules.exactlyOne(["address", "publicKey"])),
  audit_list: () =>
    z.strictObject({
      limit: z.int().min(1).max(100).default(50),
      cursor: z.string().min(1).max(16384).optional(),
      kind: z.string().min(1).max(64).optional(),
    }),
  audit_verify: () => z.strictObject({ anchor: z.string().min(1).max(4096).optional() }),
  doctor: () => z.strictObject({ globalDirectory: z.boolean().optional() }),
};
