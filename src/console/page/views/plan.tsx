import { counted, someOf } from '../../../contracts/collections.ts';
import type { PlanView } from '../../../contracts/workings.ts';
import { Await, Badge, Notes, Path, Prose, Section } from '../parts/basics.tsx';
import { Pager } from '../parts/filters.tsx';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** A migration's units in their order, with where each file stands. */
export function Plan({ name, detail, query, everyMs }: Tab) {
  const loaded = useLoaded<PlanView>(['runs', name, 'plan'], query, everyMs);
  return (
    <Await loaded={loaded}>
      {({ goal = '', remarks, playbook, units }) => (
        <div class="stack">
          <Section title="Goal">
            <div class="stack">
              <Prose text={goal.trim()} />
              <Notes tone="plain" lines={remarks} />
              {playbook && (
                <details>
                  <summary>The plan as a playbook</summary>
                  <pre>{playbook}</pre>
                  <p class="quiet small">
                    <Prose text={`To edit it and run it again: \`muster show ${detail.run} plan > plan.yaml\``} />
                  </p>
                </details>
              )}
            </div>
          </Section>
          <Section
            title={`${counted(units.total, 'unit')}, in order`}
            aside={<span class="quiet">A unit's files change together</span>}
          >
            <ol class="units boxed">
              {units.items.map(({ number, files, after }) => (
                <li key={number}>
                  <b>{number}</b>
                  <div class="rows">
                    {files.map(({ path, status, reason }) => (
                      <a key={path} class="file-row" href={link(['runs', name, 'about'], { id: path })}>
                        <Badge word={status} />
                        <Path path={path} />
                        <span class="quiet small">
                          <Prose
                            text={after.length > 0 ? `${reason} · after unit ${someOf(after.map(String), 5)}` : reason}
                          />
                        </span>
                      </a>
                    ))}
                  </div>
                </li>
              ))}
            </ol>
            <Pager page={units} />
          </Section>
        </div>
      )}
    </Await>
  );
}
