import type { RunDetail } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import { globFor } from '../../../contracts/paths.ts';
import { hasEnded } from '../../../contracts/protocol/run-state.ts';
import { actionHistory } from '../../../reports/wording.ts';
import type { ActionPage } from '../../api.ts';
import { commandOf } from '../launch/command.ts';
import { Notes, Problem, Section } from '../parts/basics.tsx';
import { Controls, isPaused } from '../parts/controls.tsx';
import { Field, type Fields, inFormTerms, submitted } from '../parts/form.tsx';
import { link } from '../route.ts';
import { post, useRequest, useRun } from '../server.ts';

interface Props {
  name: string;
  action: ActionPage;
  detail: RunDetail | undefined;
  isBundle: boolean;
  /** The files that the person has unticked. */
  leftOut: string[];
}

export function Decision({ name, action, detail, isBundle, leftOut }: Props) {
  const { id, digest, status, signatures } = action;
  const isOpen = status === 'requested';
  const next = detail?.actions.find((other) => other.id !== id && other.status === 'requested');
  const State = detail?.campaign ? CampaignState : RunState;
  return (
    <Section title="Decision">
      <div class="stack">
        <Notes tone={status === 'done' ? 'good' : 'plain'} lines={actionHistory(action)} />
        {isOpen && isBundle && <p>This is a bundle, which can only be read. Decide on the run itself.</p>}
        {detail && !isBundle && <State detail={detail} isOpen={isOpen} hasNext={next !== undefined} />}
        {isOpen &&
          !isBundle &&
          (signatures ? (
            <Signing action={action} leftOut={leftOut} />
          ) : (
            <Buttons name={name} action={action} leftOut={leftOut} />
          ))}
        {next && <a href={link(['approvals', name, next.id])}>Now waiting: {next.title}</a>}
        <p class="quiet small">
          A decision holds only for the content with this digest: <code class="digest">{digest}</code>
        </p>
      </div>
    </Section>
  );
}

interface StateProps {
  detail: RunDetail;
  isOpen: boolean;
  hasNext: boolean;
}

/** A campaign's run is steered by its campaign. */
function CampaignState(props: StateProps) {
  return <RunState {...props} steered={useRun(props.detail.campaign ?? '').data} />;
}

/** What the run is doing about a decision, or why it does nothing. */
function RunState({ detail, steered = detail, isOpen, hasNext }: StateProps & { steered?: RunDetail }) {
  const { run, status, reason, progress } = isPaused(steered) ? steered : detail;
  if (isPaused(steered)) {
    const effect = isOpen
      ? 'A decision is recorded now, and acted on once the run goes on.'
      : 'Nothing more happens until it goes on.';
    return (
      <>
        <Notes tone="caution" lines={[`The run is paused. ${effect}`, reason ?? '']} />
        <Controls detail={steered} />
      </>
    );
  }
  if (isOpen || (hasNext && status === 'waiting')) return null;
  const doing =
    status === 'running' ? `The run is at work${progress ? `: ${progress.phase}` : ''}.` : `The run is ${status}.`;
  return (
    <>
      <Notes
        tone={hasEnded(status) && status !== 'complete' ? 'caution' : 'plain'}
        lines={[[doing, reason, progress?.delay].join(' ')]}
      />
      {hasEnded(status) && <a href={link(['runs', run])}>See its result</a>}
    </>
  );
}

function Signing({ action: { run, id, digest }, leftOut }: Pick<Props, 'action' | 'leftOut'>) {
  const signed = { digest: digest.slice(0, 16), sign: 'KEYFILE' };
  const commands =
    leftOut.length > 0
      ? [commandOf(['revise', run, id], { except: leftOut.map(globFor), ...signed })]
      : ['approve', 'reject'].map((verb) => commandOf([verb, run, id], signed));
  return (
    <>
      <p>A decision on this run must be signed, and the console has no key. Run:</p>
      {commands.map((command) => (
        <pre key={command}>{command}</pre>
      ))}
    </>
  );
}

function Buttons({ name, action, leftOut }: Pick<Props, 'name' | 'action' | 'leftOut'>) {
  const { id, digest, fixes, canRevise, canNarrow, base } = action;
  const request = useRequest();
  const isNarrowed = leftOut.length > 0;
  function decide({ choice, note }: Fields): void {
    const isRevision = choice === 'revise' || choice === 'rebase';
    const revision = isRevision && {
      rebase: choice === 'rebase' || undefined,
      leftOut: isNarrowed ? leftOut : undefined,
    };
    request.run(async () => {
      if (choice === 'revise' && !note && !isNarrowed) throw new Error('Say in the note what should change.');
      if (choice === 'rebase' && note && !canRevise)
        throw new Error('Clear the note: this run has no model to act on it.');
      await post(['runs', name, 'actions', id, 'decide'], {
        decision: isRevision ? 'revise' : choice,
        digest,
        note,
        ...revision,
      });
    });
  }
  const button = (choice: string, label: string, tone = '') => (
    <button type="submit" name="choice" value={choice} class={tone}>
      {label}
    </button>
  );
  return (
    <form class="stack" onSubmit={submitted(decide)}>
      <Field
        label="Note"
        hint={canRevise ? 'For the record. With a revision, a model does what it says.' : 'For the record.'}
      >
        <textarea name="note" rows={3} maxLength={4000} disabled={isNarrowed} />
      </Field>
      <fieldset class="buttons" disabled={request.isBusy}>
        {isNarrowed
          ? button('revise', `Leave ${counted(leftOut.length, 'file')} out`, 'primary')
          : button('approve', 'Approve', 'primary')}
        {canRevise && !isNarrowed && button('revise', 'Revise')}
        {base && button('rebase', `Rebase onto ${base}`)}
        {button('reject', 'Reject', 'danger')}
      </fieldset>
      {canNarrow && (
        <p class="quiet small">
          {isNarrowed
            ? `${fixes ? 'A fix goes whole if any of its patch goes. ' : ''}What you keep is tested alone, and comes back for your approval.`
            : 'To approve a part, untick the other files.'}
        </p>
      )}
      {request.isBusy && <p class="quiet">Sending your decision…</p>}
      <Problem error={inFormTerms(request.error, { note: 'Note' })} />
    </form>
  );
}
