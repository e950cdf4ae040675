import { useRef } from 'preact/hooks';
import type { FindingView } from '../../api.ts';
import { useKeys } from '../keys.ts';
import { Notes, Problem, Prose } from '../parts/basics.tsx';
import { Check, Field, type Fields, inFormTerms, submitted } from '../parts/form.tsx';
import { post, useRequest } from '../server.ts';

const LABELS = { reason: 'Why is it no flaw?', until: 'Until' };
const IN_A_CLONE =
  "This run is of Muster's own clone, so it has no file of dismissals. Name one with `dismissals` in the campaign's file, or with `--dismissals` for a schedule.";

/** What the project's file says of a finding now, and the ways to change that. */
export function Dismissal({ view: { owner, finding, file, isUnnamed, dismissal } }: { view: FindingView }) {
  const request = useRequest();
  const send = (verb: string, body?: object) =>
    request.run(() => post(['runs', owner, 'findings', finding.id, verb], body));
  const holds = dismissal && !dismissal.lapsed;
  useKeys(holds ? { u: () => send('reopen') } : {});
  if (!file) return <Notes tone="plain" lines={[IN_A_CLONE]} />;
  const dismiss = ({ reason = '', acceptRisk, until }: Fields) =>
    send('dismiss', { reason, acceptRisk: Boolean(acceptRisk), until });
  return (
    <div class="stack">
      {dismissal && <Notes tone={holds ? 'plain' : 'caution'} lines={describe(dismissal)} />}
      {holds && isUnnamed && (
        <Notes
          tone="caution"
          lines={[
            `For the next campaign to apply it, give this repository \`dismissals: ${file}\` in the campaign's file.`,
          ]}
        />
      )}
      {holds ? (
        <div>
          <button type="button" disabled={request.isBusy} onClick={() => send('reopen')}>
            Undo the dismissal
          </button>
        </div>
      ) : (
        <DismissForm file={file} earlier={dismissal?.entry.reason} isBusy={request.isBusy} dismiss={dismiss} />
      )}
      <Problem error={inFormTerms(request.error, LABELS)} />
    </div>
  );
}

function describe({
  entry: { by, on, reason, acceptedRisk, until },
  lapsed,
  file,
}: NonNullable<FindingView['dismissal']>) {
  const said = `${acceptedRisk ? 'Accepted as a risk' : 'Dismissed'} by ${by} on ${on}: ${reason}`;
  if (lapsed) return [`Open again, since ${lapsed}.`, said];
  return [said, `It is in \`${file}\`, and holds until ${until ? `${until}, or until ` : ''}its code changes.`];
}

interface FormProps {
  file: string;
  /** The reason of a dismissal that has lapsed. */
  earlier: string | undefined;
  isBusy: boolean;
  dismiss(fields: Fields): void;
}

function DismissForm({ file, earlier, isBusy, dismiss }: FormProps) {
  const [details, reason] = [useRef<HTMLDetailsElement>(null), useRef<HTMLTextAreaElement>(null)];
  function open(): void {
    details.current?.setAttribute('open', '');
    reason.current?.focus();
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    reason.current?.form?.requestSubmit();
  }
  useKeys({ d: open });
  return (
    <details ref={details}>
      <summary>{earlier ? 'Dismiss it again' : 'Dismiss this finding'}</summary>
      <form class="stack" onSubmit={submitted(dismiss)}>
        <Field label={LABELS.reason}>
          <textarea ref={reason} name="reason" rows={2} defaultValue={earlier} onKeyDown={onKeyDown} />
        </Field>
        <div class="pair">
          <Field label={LABELS.until} hint="Optional. On that day it is open again.">
            <input name="until" type="date" />
          </Field>
          <Check name="acceptRisk" label="It is a flaw, and we accept the risk" />
        </div>
        <p class="quiet small">
          <Prose text={`This goes into \`${file}\`, for later audits. This report stays as it is.`} />
        </p>
        <button type="submit" disabled={isBusy}>
          Dismiss
        </button>
      </form>
    </details>
  );
}
