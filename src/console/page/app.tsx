import { useEffect, useRef } from 'preact/hooks';
import type { Approval } from '../api.ts';
import { Launch } from './launch/launch.tsx';
import { Prose } from './parts/basics.tsx';
import { link, type Route, useRoute } from './route.ts';
import { token, useConnection, useLoaded } from './server.ts';
import { Approvals } from './views/approvals.tsx';
import { Run } from './views/run.tsx';
import { Runs } from './views/runs.tsx';
import { Schedules } from './views/schedules.tsx';

const OUTAGES = {
  down: 'The connection to `muster console` is lost, so what you see may be out of date. Runs go on. Trying again…',
  refused: 'The console has been restarted, and has a new token. Open the address that it printed.',
};

export function App() {
  const route = useRoute();
  const connection = useConnection();
  const pending = useLoaded<Approval[]>(['approvals'], {}, 2000).data;
  const main = useRef<HTMLElement>(null);
  const [section = 'runs', subject] = route.parts;
  const waiting = pending?.length ?? 0;

  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ''}${subject ?? section} · Muster`;
  }, [waiting, section, subject]);
  useEffect(() => scrollTo(0, 0), [route.parts.join('/'), route.query.id, route.query.folder]);

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <nav aria-label="Main">
          <a class="brand" href={link(['runs'])}>
            <img src={`/icon.svg?token=${token}`} alt="" />
            <span>Muster</span>
          </a>
          <a href={link(['runs'])} aria-current={section === 'runs' && 'page'}>
            Runs
          </a>
          <a href={link(['approvals'])} aria-current={section === 'approvals' && 'page'}>
            Approvals {waiting > 0 && <span class="count urgent">{waiting}</span>}
          </a>
          <a href={link(['schedules'])} aria-current={section === 'schedules' && 'page'}>
            Schedules
          </a>
          <a class="button" href={link(['launch'])}>
            New run
          </a>
        </nav>
        {connection !== 'up' && (
          <p class="outage" role="alert">
            <Prose text={OUTAGES[connection]} />
          </p>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        <View route={route} pending={pending} />
      </main>
    </>
  );
}

function View({ route, pending }: { route: Route; pending: Approval[] | undefined }) {
  const [section, run, id] = route.parts;
  if (section === 'launch') return <Launch key={JSON.stringify(route.query)} given={route.query} />;
  if (section === 'schedules') return <Schedules />;
  if (section === 'approvals') return <Approvals pending={pending} run={run} id={id} query={route.query} />;
  return run ? <Run key={run} name={run} route={route} /> : <Runs query={route.query} />;
}
