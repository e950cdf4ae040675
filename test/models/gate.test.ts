import { setImmediate as tick } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ModelFailure } from '../../src/models/failure.ts';
import { Gate } from '../../src/models/pacing/gate.ts';
import { against, answers, delta, events, failureOf, fine, never, request, SSE, stop } from './helpers.ts';

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const busy = (retryAfterMs?) => new ModelFailure('busy', 'Busy', { billed: false, retryAfterMs });

/** Each caller makes its calls in turn, and asks again at once when refused. */
function crowd(callers, callsEach, admit, call) {
  const caller = async () => {
    for (let done = 0; done < callsEach; ) {
      const release = await admit();
      try {
        await call();
        done++;
      } catch (error) {
        if (error.kind !== 'busy') throw error;
      } finally {
        release();
      }
    }
  };
  return Promise.all(Array.from({ length: callers }, caller));
}

describe('on a simulated clock', () => {
  /** `refuses` sees how many calls are at work, and how many were sent. */
  async function simulate({ callers, callsEach, callMs = 1000, refusalMs = 5, refuses, retryAfterMs = undefined }) {
    vi.useFakeTimers({ now: 0, loopLimit: 100_000 });
    onTestFinished(() => void vi.useRealTimers());
    const gate = new Gate();
    const log = { starts: [], refused: 0, sent: 0, working: 0 };
    const server = async (onSent) => {
      onSent();
      if (refuses(log.working, ++log.sent)) {
        log.refused++;
        await sleep(refusalMs);
        throw busy(retryAfterMs);
      }
      log.starts.push(Date.now());
      log.working++;
      await sleep(callMs + (log.sent % 7) * (callMs / 20));
      log.working--;
    };
    const done = crowd(
      callers,
      callsEach,
      () => gate.enter(never),
      () => gate.watch(server),
    );
    await vi.runAllTimersAsync();
    await done;
    return { ...log, refusedShare: log.refused / log.sent, tookMs: Date.now() };
  }

  test.each([
    [{ callMs: 50 }, 10],
    [{ callMs: 30_000 }, 10],
    [{ refusalMs: 150 }, 10],
    [{ retryAfterMs: 1000 }, 10],
    [{}, 1],
    [{}, 3],
  ])('%j: a server that takes %i at once is kept full and refuses little', async (options, most) => {
    const run = await simulate({ callers: 100, callsEach: 4, refuses: (working) => working >= most, ...options });
    expect(run.refusedShare).toBeLessThan(0.1);
    expect(run.tookMs).toBeLessThan((400 / most) * (options.callMs ?? 1000) * 1.5);
  });

  test('200 callers are under way within half a second at a server without a limit', async () => {
    const { starts } = await simulate({ callers: 200, callsEach: 1, refuses: () => false });
    expect(starts.at(-1)).toBeLessThan(500);
  });

  test('stray refusals do not close the gate', async () => {
    const { tookMs } = await simulate({ callers: 32, callsEach: 20, refuses: (_, sent) => (sent * 7919) % 101 < 10 });
    expect(tookMs).toBeLessThan((640 / 32) * 1150 * 1.5);
  });

  test('the gate opens again after a bad minute', async () => {
    const refuses = (working) => Date.now() < 60_000 && working >= 1;
    expect((await simulate({ callers: 50, callsEach: 16, refuses })).tookMs).toBeLessThan(180_000);
  });

  test('a Retry-After holds every caller for all of its length', async () => {
    const { starts } = await simulate({
      callers: 2,
      callsEach: 2,
      refuses: (_, sent) => sent === 1,
      retryAfterMs: 120_000,
    });
    expect(starts.map((ms) => ms >= 120_000)).toEqual([false, true, true, true]);
  });
});

describe('over HTTP', () => {
  test('a server that answers nobody until 60 calls are open gets them all', async () => {
    const open = [];
    const { call, seen } = await against((response) => open.push(response) === 60 && open.map(fine));
    await Promise.all(Array.from({ length: 60 }, () => call()));
    expect(seen).toHaveLength(60);
  });

  test('a caller that is held can be cancelled', async () => {
    const { admit, call } = await against(answers(429, '', { 'retry-after': '600' }));
    await failureOf(call());
    const abort = new AbortController();
    const held = admit(request, { signal: abort.signal });
    await tick();
    abort.abort(new Error('Cancelled'));
    await expect(held).rejects.toBe(abort.signal.reason);
  });

  const isAdmitted = (admission) => Promise.race([admission.then(() => true), tick(false)]);

  test('siblings wait until the first answer begins, and strangers do not', async () => {
    let finish: () => void;
    const begin = (response) => {
      response.writeHead(200, SSE).write(events(delta({ content: 'F' })));
      finish = () => response.end(events(stop));
    };
    const { admit } = await against(begin, { cachesPrompts: true });
    const turn = await admit();
    const sibling = () => admit({ ...request, messages: [] });
    const waiting = sibling();
    expect(await isAdmitted(waiting)).toBe(false);
    expect(await isAdmitted(admit({ ...request, system: 'Verify.' }))).toBe(true);
    const first = turn.call();
    await waiting;
    expect(await isAdmitted(sibling())).toBe(true);
    finish();
    await first;
  });

  test('siblings go on when the first makes no call, and never wait where nothing is cached', async () => {
    const caching = await against(fine, { cachesPrompts: true });
    const turn = await caching.admit();
    const waiting = caching.admit();
    turn.end();
    expect(await isAdmitted(waiting)).toBe(true);

    const { admit } = await against(fine);
    await admit();
    expect(await isAdmitted(admit())).toBe(true);
  });
});
