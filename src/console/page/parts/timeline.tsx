import type { AgentLine, Page, Phase } from '../../../contracts/browsing.ts';
import { formatCompact, formatDuration } from '../../../reports/text.ts';
import { link, type Route, refine } from '../route.ts';
import { useLoaded } from '../server.ts';
import { Await, Path, Section } from './basics.tsx';
import { Choice, Pager, Search } from './filters.tsx';

interface Props {
  name: string;
  phases: Phase[];
  query: Route['query'];
  everyMs?: number;
}

/** A row an agent, and a bar for each of its calls. */
export function Timeline({ name, phases: all, query, everyMs }: Props) {
  const agents = useLoaded<Page<AgentLine>>(['runs', name, 'agents'], query, everyMs);
  const phases = all.filter(({ total }) => total > 0);
  if (phases.length === 0) return null;
  const filters = (
    <div class="filters">
      <Search label="Search agents" query={query} />
      <Choice name="phase" all="All phases" options={phases.map(({ name, total }) => [name, total])} query={query} />
      <button type="button" aria-pressed={'failed' in query} onClick={() => refine({ failed: query.failed ? '' : 1 })}>
        Failed only
      </button>
    </div>
  );
  return (
    <Section title="Agents" aside={filters}>
      <Await loaded={agents}>
        {(page) => (
          <>
            {page.total === 0 ? (
              <p class="empty">No such agent has begun.</p>
            ) : (
              <Rows name={name} agents={page.items} />
            )}
            <Pager page={page} />
          </>
        )}
      </Await>
    </Section>
  );
}

function Rows({ name, agents }: { name: string; agents: AgentLine[] }) {
  const nowMs = Date.now();
  const times = agents.flatMap(({ calls }) => calls.flatMap(({ startMs, endMs }) => [startMs, endMs ?? nowMs]));
  const firstMs = Math.min(...times);
  const spanMs = Math.max(1000, Math.max(...times) - firstMs);
  const share = (ms: number) => `${(100 * ms) / spanMs}%`;
  return (
    <div class="timeline">
      {agents.map(({ agent, role, unit, state, doing, tokens, calls }) => (
        <a key={agent} class={`is-${state}`} href={link(['runs', name, 'about'], { id: agent })} title={doing}>
          <span class="quiet">{role}</span>
          <Path path={unit} />
          <span class="track">
            {calls.map(({ startMs, endMs }) => (
              <i style={{ left: share(startMs - firstMs), width: share((endMs ?? nowMs) - startMs) }} />
            ))}
          </span>
          <span class={state === 'done' ? 'quiet' : 'tinted'}>
            {state === 'done' ? (calls.length > 0 ? formatCompact(tokens) : 'no call') : state}
          </span>
        </a>
      ))}
      {times.length > 0 && (
        <div class="axis quiet">
          <span class="ends">
            <span>{new Date(firstMs).toLocaleTimeString()}</span>
            <span>+{formatDuration(spanMs)}</span>
          </span>
          <span>tokens</span>
        </div>
      )}
    </div>
  );
}
