import { useState } from 'preact/hooks';
import type { RunDetail } from '../../../contracts/browsing.ts';
import { hasEnded } from '../../../contracts/protocol.ts';
import { post, useRequest } from '../server.ts';
import { Problem } from './basics.tsx';
import { BudgetFields, budgetOf, submitted } from './form.tsx';

/** Pause, resume and cancel. The two that cost or lose something ask first. */
export function Controls({ detail: { run, status, reason, budget, models } }: { detail: RunDetail }) {
  const [asking, setAsking] = useState<'resume' | 'cancel'>();
  const request = useRequest();
  const send = (verb: string, body?: object) =>
    request.run(() => post(['runs', run, verb], body).then(() => setAsking(undefined)));
  const back = (
    <button type="button" onClick={() => setAsking(undefined)}>
      Back
    </button>
  );
  const canResume = status === 'paused' || (hasEnded(status) && status !== 'complete');
  return (
    <>
      <fieldset class="buttons" disabled={request.isBusy}>
        {status === 'running' && (
          <button type="button" disabled={reason !== undefined} onClick={() => send('pause')}>
            {reason ? 'Pausing…' : 'Pause'}
          </button>
        )}
        {canResume && (
          <button type="button" onClick={() => (models.length > 0 ? setAsking('resume') : send('resume'))}>
            Resume
          </button>
        )}
        {!hasEnded(status) && (
          <button type="button" onClick={() => setAsking('cancel')}>
            Cancel
          </button>
        )}
      </fieldset>
      {asking === 'resume' && (
        <form class="card asking" onSubmit={submitted((fields) => send('resume', budgetOf(fields)))}>
          <BudgetFields budget={budget} />
          <fieldset class="buttons" disabled={request.isBusy}>
            <button type="submit" class="primary">
              Resume the run
            </button>
            {back}
          </fieldset>
        </form>
      )}
      {asking === 'cancel' && (
        <div class="card asking">
          <p>The calls in flight stop, and waiting actions are withdrawn. What has been found is kept.</p>
          <fieldset class="buttons" disabled={request.isBusy}>
            <button type="button" class="danger" onClick={() => send('cancel')}>
              Cancel the run
            </button>
            {back}
          </fieldset>
        </div>
      )}
      <Problem error={request.error} />
    </>
  );
}
