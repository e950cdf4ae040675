import { useEffect, useState } from 'preact/hooks';
import type { Frame } from '../../../contracts/browsing.ts';
import { capitalize, formatDuration, formatNumber } from '../../../reports/text.ts';
import { useKeys } from '../keys.ts';
import { Await, Badge, Prose, Stat } from '../parts/basics.tsx';
import { refine } from '../route.ts';
import { useLoaded } from '../server.ts';
import { About } from './about.tsx';
import type { Tab } from './tab.ts';

const PLAYING_MS = 700;

export function Replay({ name, query, everyMs }: Tab) {
  const at = Number(query.at ?? 0);
  const frame = useLoaded<Frame>(['runs', name, 'replay'], { at }, 3000);
  const last = (frame.data?.moments.total ?? 1) - 1;
  const [isPlaying, setPlaying] = useState(false);
  const goTo = (moment: number) => refine({ at: Math.max(0, Math.min(moment, last)) });
  useKeys({ ArrowRight: () => goTo(at + 1), ArrowLeft: () => goTo(at - 1) });
  useEffect(() => {
    if (!isPlaying) return undefined;
    const timer = setTimeout(() => (at < last ? goTo(at + 1) : setPlaying(false)), PLAYING_MS);
    return () => clearTimeout(timer);
  }, [isPlaying, at, last]);
  if (last < 0)
    return <p class="card empty">Nothing to replay yet. A history is archived when its run ends, pauses or waits.</p>;
  return (
    <Await loaded={frame}>
      {(shown) => (
        <div class="stack">
          <div class="card player">
            <button type="button" disabled={at === 0} onClick={() => goTo(at - 1)}>
              Back
            </button>
            <button type="button" disabled={at >= last} onClick={() => goTo(at + 1)}>
              Step
            </button>
            <button type="button" class="primary" disabled={at >= last} onClick={() => setPlaying(!isPlaying)}>
              {isPlaying ? 'Stop' : 'Play'}
            </button>
            <input
              type="range"
              aria-label="Moment"
              max={last}
              value={at}
              onInput={({ currentTarget }) => goTo(currentTarget.valueAsNumber)}
            />
            <span class="quiet">
              {formatNumber(shown.at + 1)} of {formatNumber(last + 1)}
            </span>
          </div>
          <FrameStats frame={shown} />
          <div class="columns even">
            <Moments frame={shown} goTo={goTo} />
            {shown.agent ? (
              <About name={name} query={{ id: shown.agent }} everyMs={everyMs} />
            ) : (
              <p class="card empty">
                <Prose text="Step with `←` and `→`. At an agent's moment, its calls appear here." />
              </p>
            )}
          </div>
        </div>
      )}
    </Await>
  );
}

function FrameStats({ frame: { status, phase, elapsedMs, done, failed, retries, findings } }: { frame: Frame }) {
  return (
    <div class="stats">
      <Stat
        label={status === 'running' ? 'Phase' : 'Status'}
        value={capitalize(status === 'running' ? phase : status)}
      />
      <Stat label="Elapsed" value={formatDuration(elapsedMs)} />
      <Stat label="Agents done" value={formatNumber(done)} />
      <Stat label="Failed" value={formatNumber(failed)} />
      <Stat label="Retries" value={formatNumber(retries)} />
      <Stat label="Findings reported" value={formatNumber(findings)} />
    </div>
  );
}

function Moments({ frame: { at, moments }, goTo }: { frame: Frame; goTo(moment: number): void }) {
  return (
    <div class="card rows">
      {moments.items.map((moment, index) => {
        const number = moments.offset + index;
        return (
          <button
            key={number}
            type="button"
            class={number > at ? 'moment quiet' : 'moment'}
            aria-current={number === at}
            onClick={() => goTo(number)}
          >
            <time class="quiet small">{new Date(moment.at).toLocaleTimeString('en-GB')}</time>
            <Badge word={moment.kind} tone={number > at ? 'ahead' : moment.kind} />
            <Prose text={moment.text} />
          </button>
        );
      })}
    </div>
  );
}
