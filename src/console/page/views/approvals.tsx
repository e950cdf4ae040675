import { lastNameIn } from '../../../contracts/paths.ts';
import type { Approval } from '../../api.ts';
import { Age, Await, Badge, Path } from '../parts/basics.tsx';
import { link, type Route } from '../route.ts';
import { Action } from './action.tsx';

interface Props {
  pending: Approval[] | undefined;
  run: string | undefined;
  id: string | undefined;
  query: Route['query'];
}

/** An action is shown only by its address, so another can never take its place under the pointer. */
export function Approvals({ pending, run, id, query }: Props) {
  if (run && id) return <Action key={`${run} ${id}`} name={run} id={id} query={query} />;
  return (
    <>
      <header class="heading">
        <h1>Approvals</h1>
      </header>
      <Await loaded={{ data: pending }}>
        {(actions) => (
          <div class="stack">
            {actions.map(({ run, id, kind, title, requestedAt, path, playbook }) => (
              <a key={`${run} ${id}`} class="card offer is-requested" href={link(['approvals', run, id])}>
                <Badge word={kind} tone="requested" />
                <span class="what">
                  <b>
                    {lastNameIn(path)}: {title}
                  </b>
                  <span class="quiet small">
                    <Path path={path} /> · {playbook} · {id} of {run} · asked <Age at={requestedAt} />
                  </span>
                </span>
                <span class="button primary">Review</span>
              </a>
            ))}
            {actions.length === 0 && (
              <div class="card empty">
                <h2>Nothing is waiting</h2>
                <p>A run that wants a branch, a push, a pull request or an issue asks here first.</p>
              </div>
            )}
          </div>
        )}
      </Await>
    </>
  );
}
