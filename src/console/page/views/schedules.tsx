import { useState } from 'preact/hooks';
import { severities } from '../../../contracts/choices.ts';
import { counted, sum } from '../../../contracts/collections.ts';
import type { Night, ScheduleSummary } from '../../../contracts/schedule.ts';
import { NO_WORKER } from '../../../reports/announcement.ts';
import { formatNumber } from '../../../reports/text.ts';
import { Await, Badge, Notes, Path, Problem, Prose } from '../parts/basics.tsx';
import { link } from '../route.ts';
import { post, useLoaded, useRequest } from '../server.ts';

const NIGHTS_LISTED = 7;
const ADD = link(['launch'], { form: 'schedule' });

export function Schedules() {
  const loaded = useLoaded<ScheduleSummary[]>(['schedules'], {}, 10_000);
  return (
    <>
      <header class="heading">
        <h1>Schedules</h1>
        <a class="button" href={ADD}>
          New schedule
        </a>
      </header>
      <Await loaded={loaded}>
        {(schedules) => (
          <div class="stack">
            <Notes
              tone="caution"
              lines={schedules.some(({ status, hasWorker }) => status === 'active' && !hasWorker) ? [NO_WORKER] : []}
            />
            {schedules.map((schedule) => (
              <Schedule key={schedule.name} schedule={schedule} />
            ))}
            {schedules.length === 0 && (
              <div class="card empty">
                <h2>No schedules yet</h2>
                <p>A schedule audits fresh commits every night, and pays only for what has changed.</p>
              </div>
            )}
          </div>
        )}
      </Await>
    </>
  );
}

function Schedule({ schedule: { name, target, when, status, next, nights } }: { schedule: ScheduleSummary }) {
  const request = useRequest();
  const [isRemoving, setRemoving] = useState(false);
  const send = (verb: string) => request.run(() => post(['schedules', name, verb]));
  return (
    <section class="card stack" aria-label={name}>
      <div class="heading">
        <div>
          <div class="title">
            <h2 class="large">{name}</h2>
            <Badge word={status} />
          </div>
          <p class="quiet small">
            <Path path={target} /> · {when} {next && `· next ${timeOf(next)}`}
          </p>
        </div>
        <fieldset class="buttons" disabled={request.isBusy}>
          {status !== 'lost' && (
            <button type="button" onClick={() => send(status === 'active' ? 'pause' : 'resume')}>
              {status === 'active' ? 'Pause' : 'Resume'}
            </button>
          )}
          <button
            type="button"
            class="danger"
            onClick={() => (isRemoving ? send('remove') : setRemoving(true))}
            onBlur={() => setRemoving(false)}
          >
            {isRemoving ? 'Remove it, and keep its runs' : 'Remove'}
          </button>
        </fieldset>
      </div>
      <Problem error={status === 'lost' ? 'Temporal no longer has it. Remove it, and add it again.' : request.error} />
      {nights.length === 0 ? <p class="quiet">It has not been due yet.</p> : <History nights={nights} />}
    </section>
  );
}

function History({ nights }: { nights: Night[] }) {
  const most = Math.max(1, ...nights.map(totalOf));
  const hrefOf = ({ run }: Night) => run && link(['runs', run]);
  const present = severities.filter((severity) => nights.some(({ findings }) => findings?.severities[severity]));
  return (
    <>
      <div>
        <div class="tags">
          <h3>Findings over time</h3>
          {present.map((severity) => (
            <Badge key={severity} word={severity} />
          ))}
        </div>
        <div class="chart">
          {nights.toReversed().map((night) => (
            <a
              key={night.at}
              class={night.outcome === 'complete' ? '' : 'unsure'}
              href={hrefOf(night)}
              title={describe(night)}
              aria-label={describe(night)}
            >
              <span class="small">{night.outcome === 'complete' ? formatNumber(totalOf(night)) : '?'}</span>
              {severities.map((severity) => (
                <i
                  key={severity}
                  class={`is-${severity}`}
                  style={{ height: `${(5 * (night.findings?.severities[severity] ?? 0)) / most}rem` }}
                />
              ))}
            </a>
          ))}
        </div>
      </div>
      <div class="rows boxed">
        {nights.slice(0, NIGHTS_LISTED).map((night) => (
          <a key={night.at} class="file-row" href={hrefOf(night)}>
            <Badge word={night.outcome} />
            <span>{timeOf(night.at)}</span>
            <span class="quiet small">
              <Prose text={night.reason} />
            </span>
          </a>
        ))}
      </div>
    </>
  );
}

function totalOf({ findings }: Night): number {
  return sum(Object.values(findings?.severities ?? {}), (count) => count);
}

function describe(night: Night): string {
  const { at, outcome, findings } = night;
  const counts = findings
    ? `, ${counted(totalOf(night), 'finding')}, ${findings.added} new, ${findings.fixed} fixed`
    : '';
  return `${timeOf(at)}: ${outcome}${counts}`;
}

function timeOf(at: string): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
