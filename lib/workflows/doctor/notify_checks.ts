import type { NotifyFacts } from "../../vault/profile/notify_facts.ts";
import { byRunning, type Check, type Finding, pass, skip, warn } from "./check.ts";

/** Doctor sends nothing, so each destination is judged by its latest delivery or test. */
export function notifyChecks({ destinations, noDesktop }: NotifyFacts): Check[] {
  return destinations.map((destination) => ({
    id: `notify.${destination.id}`,
    ...destination.kind === "desktop" && noDesktop ? skip(noDesktop, "NO_DESKTOP") : checkDestination(destination),
  }));
}

function checkDestination(destination: NotifyFacts["destinations"][number]): Finding {
  const { id, kind, buttons, queued, deliveredAt, failure, listenFailure } = destination;
  const evidence = { queued, ...deliveredAt && { deliveredAt } };
  const headless = kind === "desktop" ? ["On a machine with no screen, `notify remove desktop` ends the tries."] : [];
  const retest = byRunning(["notify", "test", id], ...headless, "Deliveries are retried. The owner can try one now:");
  if (failure) return warn("NOTIFY_FAILING", `The latest delivery failed. ${failure}`, retest, evidence);
  const addAgain = byRunning(["notify", "add", "ntfy", "URL", "--buttons"], `Remove ${id}, and add it again:`);
  if (buttons === "lapsed") {
    const message = "Its buttons are off, because the profile was restored or copied, or its key was moved.";
    return warn("NOTIFY_BUTTONS_LAPSED", message, addAgain, evidence);
  }
  if (listenFailure) {
    const remedy = "Check that the ntfy server is up, and that the token's user may read the topics atto-*.";
    return warn("NOTIFY_BUTTONS_UNHEARD", `Presses of its buttons are not heard. ${listenFailure}`, remedy, evidence);
  }
  if (deliveredAt) return pass("NOTIFY_DELIVERED", "The latest delivery was taken.", evidence);
  return skip("Nothing has been sent to it yet. `atto-mcp notify test` tries it.", "NOTIFY_UNTRIED");
}
