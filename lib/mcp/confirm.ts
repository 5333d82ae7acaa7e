/** Putting a question to the client's user, in both protocol eras. */
import {
  acceptedContent,
  type ElicitRequestFormParams,
  inputRequired,
  type InputRequiredResult,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { MINUTE_MS } from "../core/clock.ts";
import { AttoError } from "../core/errors.ts";
import type { Question } from "../tools/types.ts";

/** The call stays open meanwhile, and must be answered within 45 s. */
export const HELD_ANSWER_MS = 40_000;
export const ROUND_TRIP_ANSWER_MS = 10 * MINUTE_MS;
const MAX_OPEN_QUESTIONS = 64;
const FIELD = "confirmation";

export type Dialogue = {
  confirm(question: Question): Promise<boolean>;
  /** Set once `confirm` has ended the run: the reply that carries the question to the client. */
  interruption?: InputRequiredResult;
};

type Answers = Map<string, boolean>;
type OpenQuestion = { subject: string; question: Question; earlier: Answers; expiresAt: number };

/** The 2025 revisions: the server sends its own request while the call waits. */
export function heldDialogue({ mcpReq }: ServerContext): Dialogue {
  return {
    async confirm(question) {
      const options = { signal: mcpReq.signal, timeout: HELD_ANSWER_MS };
      const request = { method: "elicitation/create", params: formOf(question) } as const;
      const reply = await mcpReq.send(request, options).catch(() => undefined);
      return reply?.action === "accept" && agrees(reply.content, question);
    },
  };
}

/**
 * 2026-07-28: the call ends with the question, and the client repeats the call with the answer. What was asked stays
 * here under a random token, so an answer counts once, and only for the call and the words that it was given for.
 */
export class RoundTrips {
  readonly #open = new Map<string, OpenQuestion>();

  /** `call` is whatever makes this the same call when it is repeated. */
  dialogue({ mcpReq }: ServerContext, call: unknown): Dialogue {
    const asked = this.#take(mcpReq.requestState());
    const answers: Answers = new Map(asked?.earlier);
    if (asked) answers.set(asked.subject, agrees(acceptedContent(mcpReq.inputResponses, FIELD), asked.question));
    const dialogue: Dialogue = {
      confirm: (question) => {
        const subject = JSON.stringify([call, question.message, question.expected]);
        if (answers.has(subject)) return Promise.resolve(answers.get(subject)!);
        dialogue.interruption ??= this.#ask(subject, question, answers);
        return Promise.reject(new AttoError("CONFIRMATION_PENDING", "The user is being asked in the client."));
      },
    };
    return dialogue;
  }

  #take(token: unknown): OpenQuestion | undefined {
    if (typeof token !== "string") return undefined;
    const asked = this.#open.get(token);
    this.#open.delete(token);
    return asked && Date.now() < asked.expiresAt ? asked : undefined;
  }

  #ask(subject: string, question: Question, earlier: Answers): InputRequiredResult {
    if (this.#open.size >= MAX_OPEN_QUESTIONS) this.#open.delete(this.#open.keys().next().value!);
    const requestState = crypto.randomUUID();
    this.#open.set(requestState, { subject, question, earlier, expiresAt: Date.now() + ROUND_TRIP_ANSWER_MS });
    return inputRequired({ inputRequests: { [FIELD]: inputRequired.elicit(formOf(question)) }, requestState });
  }
}

/** Some clients accept any form that they can fill in by themselves, so this one has no default and no checkbox. */
function formOf({ message, expected }: Question): ElicitRequestFormParams {
  const field = { type: "string", title: `Type ${expected} to confirm` } as const;
  return { message, requestedSchema: { type: "object", properties: { [FIELD]: field }, required: [FIELD] } };
}

function agrees(content: Record<string, unknown> | undefined, { expected }: Question): boolean {
  const typed = content?.[FIELD];
  return typeof typed === "string" && expected !== "" && typed.trim().toLowerCase() === expected.toLowerCase();
}
