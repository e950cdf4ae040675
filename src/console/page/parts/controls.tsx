import { useState } from 'preact/hooks';
import type { RunDetail } from '../../../contracts/browsing.ts';
import { hasEnded } from '../../../contracts/protocol/run-state.ts';
import { post, useRequest } from '../server.ts';
import { Problem } from './basics.tsx';
import { BUDGET_LABELS, NewBudget } from './budget.tsx';
import { inFormTerms } from './form.tsx';

export function isPaused({ status, pausedBy }: RunDetail): boolean {
  return status === 'paused' || (status === 'waiting' && pausedBy !== undefined);
}

/** Pause, resume and cancel. The two that cost or lose something ask first. */
export function Controls({ detail }: { detail: RunDetail }) {
  const { run, status, reason, models } = detail;
  const [asking, setAsking] = useState<'resume' | 'cancel'>();
  const request = useRequest();
  const send = (verb: string, body?: object) =>
    request.run(() => post(['runs', run, verb], body).then(() => setAsking(undefined)));
  const buttons = (label: string, tone: string, onClick?: () => void) => (
    <fieldset class="buttons" disabled={request.isBusy}>
      <button type={onClick ? 'button' : 'submit'} class={tone} onClick={onClick}>
        {label}
      </button>
      <button type="button" onClick={() => setAsking(undefined)}>
        Back
      </button>
    </fieldset>
  );
  const canResume = isPaused(detail) || (hasEnded(status) && status !== 'complete');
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
        <div class="card asking">
          <NewBudget detail={detail} submit={(budget) => send('resume', budget)}>
            {buttons('Resume the run', 'primary')}
          </NewBudget>
        </div>
      )}
      {asking === 'cancel' && (
        <div class="card asking">
          <p>The calls in flight stop, and waiting actions are withdrawn. What has been found is kept.</p>
          {buttons('Cancel the run', 'danger', () => send('cancel'))}
        </div>
      )}
      <Problem error={inFormTerms(request.error, BUDGET_LABELS)} />
    </>
  );
}
