import type { Explanation } from '../../../contracts/trace.ts';
import { Await, Facts } from '../parts/basics.tsx';
import { Chain } from '../parts/chain.tsx';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** What `muster explain` says of a file or an agent. */
export function About({ name, query, everyMs }: Pick<Tab, 'name' | 'query' | 'everyMs'>) {
  const explanation = useLoaded<Explanation>(['runs', name, 'explanation'], { id: query.id }, everyMs);
  return (
    <Await loaded={explanation}>
      {({ title, facts, agents }) => (
        <section class="card stack">
          <h2>{title}</h2>
          {facts.length > 0 && <Facts facts={facts} />}
          <Chain run={name} agents={agents} />
        </section>
      )}
    </Await>
  );
}
