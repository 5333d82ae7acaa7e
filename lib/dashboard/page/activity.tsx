/** @jsxRuntime automatic */
/** @jsxImportSource preact */
import type { Movement } from "../../vault/owner_api.ts";
import type { View } from "../view.ts";
import { Badge, Card, Empty, Tag, Theirs, When } from "./parts.tsx";
import { figure, shortAddress } from "./words.ts";

const UNSETTLED = { reserved: "Sending", signed: "Sending", unknown: "Not confirmed", failed: "Failed" };

export function Activity({ view: { activity, now } }: { view: View }) {
  return (
    <Card title="Recent payments" aside={activity.length > 0 && <span class="hint">ATTO</span>}>
      {activity.length === 0
        ? <Empty>No payments yet. What comes in and what agents send appears here, with their reasons.</Empty>
        : <ul class="rows">{activity.map((movement) => <Row key={movement.key} movement={movement} now={now} />)}</ul>}
    </Card>
  );
}

function Row({ movement, now }: { movement: Movement; now: number }) {
  const { direction, name, own, address, reason, budget, status, amount, at, recovered, agent, withdrawal } = movement;
  const isIn = direction === "in";
  return (
    <li>
      <Badge name={direction} tone={isIn ? "good" : "plain"} />
      <div class="about">
        <p class="headline" title={address}>
          {agent && (
            <>
              <Tag>Agent {agent}</Tag>
              {" "}
            </>
          )}
          {own && (
            <>
              <Tag>This wallet</Tag>
              {" "}
            </>
          )}
          {name ? <Theirs text={name} /> : <span class="address">{shortAddress(address)}</span>} {budget && (
            <Tag>
              <Theirs text={budget} />
            </Tag>
          )} {status !== "published" && <Tag tone={status === "failed" ? "bad" : "warn"}>{UNSETTLED[status]}</Tag>}
        </p>
        <p class="detail">
          {reason
            ? <Theirs text={reason} />
            : isIn
            ? "Received"
            : recovered
            ? "Not signed by this profile"
            : withdrawal
            ? "Withdrawn by you"
            : "No reason given"}
        </p>
      </div>
      <div class="sum">
        <p class={`${direction} ${status}`}>{isIn ? "+" : "−"}{figure(amount)}</p>
        <When at={at} now={now} />
      </div>
    </li>
  );
}
