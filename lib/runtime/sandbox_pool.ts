// The processes that hold the service's sandboxes. Only a process keeps one agent's sandbox from another's, and each
// costs tens of MiB, so past a set number of them, agents share. Each sandbox has a channel of its own, and the vault
// fixes the principal by the channel. A process can write only on the channels that were put in it.

import { type Listener, startSupervisor, type Supervisor } from "./supervisor.ts";

/** With no `message`, it closes the channel. Closing one that is not open is a ping, which the Worker sends back. */
export type ChannelMessage = { channel: number; message?: unknown };

const PING = { channel: 0 };
export const PING_MS = 1000;
/** Counted in pings and not by the clock, so that a machine which has slept or stalled loses no sandbox. */
export const MAX_UNANSWERED_PINGS = 20;

type Member = {
  /** Only sandboxes with the same key may share the process. */
  key: string;
  channels: Map<number, Listener>;
  send(message: ChannelMessage): void;
  end(): void;
};

export class SandboxPool {
  readonly #members = new Set<Member>();
  #channels = 0;

  constructor(private readonly maxProcesses: number) {}

  get processCount(): number {
    return this.#members.size;
  }

  /** A place for one sandbox. Groups never share, and each has up to `maxProcesses`. Disposing ends that sandbox alone. */
  place(group: string): Supervisor {
    let leave = () => {};
    return {
      startSandbox: (urls, listener) => {
        const [member, channel] = [this.#choose(group, urls), ++this.#channels];
        member.channels.set(channel, listener);
        leave = () => {
          if (!member.channels.delete(channel)) return;
          if (member.channels.size > 0) member.send({ channel });
          else member.end();
          listener.onEnd();
        };
        return (message) => void (member.channels.has(channel) && member.send({ channel, message }));
      },
      [Symbol.dispose]: () => leave(),
    };
  }

  #choose(group: string, urls: string[]): Member {
    const key = JSON.stringify([group, urls]);
    const fitting = [...this.#members].filter((member) => member.key === key);
    if (fitting.length < this.maxProcesses) return this.#start(key, urls);
    return fitting.sort((a, b) => a.channels.size - b.channels.size)[0]!;
  }

  #start(key: string, urls: string[]): Member {
    const [supervisor, channels] = [startSupervisor(), new Map<number, Listener>()];
    let unanswered = 0;
    const pinging = setInterval(() => ++unanswered > MAX_UNANSWERED_PINGS ? end() : send(PING), PING_MS);
    const end = () => {
      if (!this.#members.delete(member)) return;
      clearInterval(pinging);
      supervisor[Symbol.dispose]();
      const listeners = [...channels.values()];
      channels.clear();
      for (const listener of listeners) listener.onEnd();
    };
    const send = supervisor.startSandbox(urls, {
      onMessage(report) {
        unanswered = 0;
        const { channel, message } = Object(report);
        channels.get(channel)?.onMessage(message);
      },
      onEnd: end,
    });
    const member: Member = { key, channels, send, end };
    this.#members.add(member);
    return member;
  }
}
