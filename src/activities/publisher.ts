import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../contracts/collections.ts';
import type { Config } from '../contracts/config.ts';
import type { Manifest } from '../contracts/manifest.ts';
import type { RunState } from '../contracts/protocol/run-state.ts';
import { awaitedBy } from '../record/waits.ts';
import { announcementOf } from '../reports/announcement.ts';
import { readState, runKey, writeState } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** For all tries together. It is the longest that a webhook can keep a host from leaving. */
const DELIVERY_MS = 5000;
const RETRY_AFTER_MS = [250, 1000];

/** Writes a run's state, and tells the webhook of each wait, pause and end. The run never waits for the webhook. */
export class Publisher {
  private readonly deliveries = new Set<Promise<unknown>>();

  constructor(
    private readonly store: Store,
    private readonly config: Pick<Config, 'webhook' | 'proxies'>,
    private readonly warn: (line: string) => void,
  ) {}

  /** `outcome` is given once the run has a report. */
  async publish(manifest: Manifest, state: RunState, outcome?: string): Promise<void> {
    const { webhook } = this.config;
    const event = webhook && isOfInterest(manifest, state, outcome) && (await this.eventOf(manifest, state));
    await writeState(this.store, state);
    if (!webhook || !event) return;
    // Of all the attempts and workers that publish an event, the one that creates its mark tells of it.
    const delivery: Promise<unknown> = this.store
      .create(runKey(state.run, `announced/${state.epoch}-${event}`), state.status)
      .then((isFirst) => (isFirst ? this.post(webhook, announcementOf(manifest, state, outcome)) : undefined))
      .catch(faultOf)
      .then((fault) => fault && this.warn(`The webhook was not told that ${state.run} is ${state.status}: ${fault}.`))
      .finally(() => this.deliveries.delete(delivery));
    this.deliveries.add(delivery);
  }

  /** For what befalls no run. */
  async tell(message: object): Promise<void> {
    const { webhook } = this.config;
    const fault = webhook && (await this.post(webhook, message).catch(faultOf));
    if (fault) this.warn(`The webhook was not told: ${fault}.`);
  }

  /** For a process that is about to end. */
  async settled(): Promise<void> {
    await Promise.all(this.deliveries);
  }

  /** A run at rest publishes again at every signal, and that is no new event. */
  private async eventOf(manifest: Manifest, state: RunState): Promise<string | undefined> {
    const { status, steps, actions, revision, following, members = [] } = state;
    if (status === 'running') return undefined;
    if (status === 'waiting') {
      const needs = following?.needsSoFar ? `-${following.needsSoFar}` : '';
      const asked = actions.length + sum(members, ({ asked = 0 }) => asked);
      const events = {
        decision: `wait-${Object.keys(steps).length}-${asked}`,
        'rate limit': `limit-${asked}`,
        merge: 'follow',
      };
      return events[awaitedBy(state)] + needs;
    }
    if (status !== 'paused') return 'end';
    const last = await readState(this.store, manifest);
    return last.status !== 'paused' && last.revision < revision ? `pause-${revision}` : undefined;
  }

  /** Returns what went wrong, if anything. Only a refusal is tried again: after silence the message may have arrived. */
  private async post(address: string, message: object): Promise<string | undefined> {
    const [{ request }, { dispatcherFor }] = await Promise.all([import('undici'), import('../models/http/network.ts')]);
    const dispatcher = dispatcherFor({ name: 'webhook', baseUrl: new URL(address).origin }, this.config.proxies);
    const signal = AbortSignal.timeout(DELIVERY_MS);
    const posting = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(message) };
    try {
      for (let tries = 0; ; tries++) {
        const { statusCode, body } = await request(address, { ...posting, dispatcher, signal });
        await body.dump();
        if (statusCode < 300) return undefined;
        const waitMs = statusCode === 429 || statusCode >= 500 ? RETRY_AFTER_MS[tries] : undefined;
        if (waitMs === undefined) return `it answered ${statusCode}`;
        await sleep(waitMs, undefined, { signal });
      }
    } finally {
      await dispatcher.destroy();
    }
  }
}

/** A campaign speaks for its runs. A schedule's run is silent unless something is new, fixed or broken. */
function isOfInterest({ parent, schedule }: Manifest, { status }: RunState, outcome: string | undefined): boolean {
  return !parent && !(schedule && (status === 'cancelled' || (status === 'complete' && !outcome)));
}

/** Never the error's message, which may quote the address. */
function faultOf(error: NodeJS.ErrnoException): string {
  return typeof error.code === 'string' ? error.code : error.name;
}
