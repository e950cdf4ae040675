import type { Explanation } from '../../../contracts/trace.ts';
import { detailsOf } from '../../../reports/details.ts';
import { capitalize } from '../../../reports/text.ts';
import { describeAbsence, verdictLabel, whyDropped } from '../../../reports/wording.ts';
import type { FindingView } from '../../api.ts';
import { Await, Badge, Notes, Problem, Prose, Section } from '../parts/basics.tsx';
import { Chain } from '../parts/chain.tsx';
import { Quote } from '../parts/code.tsx';
import { Field, submitted } from '../parts/form.tsx';
import { post, useLoaded, useRequest } from '../server.ts';

interface Props {
  name: string;
  id: string;
  /** A researcher's note toward an answer, which has no severity and nothing to verify or dismiss. */
  isNote: boolean;
  everyMs: number | undefined;
}

export function Finding({ name, id, isNote, everyMs }: Props) {
  const view = useLoaded<FindingView>(['runs', name, 'findings', id], {}, everyMs && everyMs * 3);
  return (
    <Await loaded={view}>
      {(loaded) => (
        <>
          <Claim name={name} view={loaded} isNote={isNote} />
          <Origin name={name} view={loaded} />
        </>
      )}
    </Await>
  );
}

function Claim({ name, view, isNote }: { name: string; view: FindingView; isNote: boolean }) {
  const { finding, check, passages } = view;
  return (
    <article class="card stack">
      <div>
        <h2 class="large">{finding.title}</h2>
        <p class="tags quiet small">
          <Badge word={isNote ? 'note' : finding.severity} /> {isNote ? finding.id : `${check} · ${finding.id}`}
        </p>
      </div>
      <Notes tone="plain" lines={'by' in finding ? [whyDropped(finding)] : []} />
      <Prose text={finding.explanation} />
      {passages.map((passage) => (
        <Quote passage={passage} />
      ))}
      <Notes tone="plain" lines={finding.absences.map(describeAbsence)} />
      {detailsOf(finding).map(([label, text]) => (
        <p key={label}>
          <b>{label}:</b> <Prose text={text} />
        </p>
      ))}
      {!isNote && <Judgement name={name} view={view} />}
    </article>
  );
}

function Judgement({ name, view }: { name: string; view: FindingView }) {
  const { finding, verdictPassages } = view;
  const { label, reason } = verdictLabel(finding);
  return (
    <>
      <div class={`notes is-${finding.verdict?.verdict ?? finding.status}`}>
        <b class="tinted">{label}</b>
        <Prose text={capitalize(reason)} />
      </div>
      {verdictPassages.map((passage) => (
        <Quote passage={passage} />
      ))}
      {!('by' in finding) && <Dismiss name={name} view={view} />}
    </>
  );
}

function Dismiss({ name, view: { finding, dismissal } }: { name: string; view: FindingView }) {
  const request = useRequest();
  if (dismissal) {
    const { file, entry } = dismissal;
    const lines = [
      `Dismissed by ${entry.by} on ${entry.on}: ${entry.reason}`,
      `Until its code changes, that holds in audits given \`--dismissals ${file}\`.`,
    ];
    return <Notes tone="plain" lines={lines} />;
  }
  const dismiss = (fields: object) =>
    request.run(() => post(['runs', name, 'findings', finding.id, 'dismiss'], fields));
  return (
    <details>
      <summary>Dismiss this finding</summary>
      <form class="stack" onSubmit={submitted(dismiss)}>
        <Field
          label="Why is it no flaw?"
          hint="This goes into a file that later audits can be given. This report stays as it is."
        >
          <textarea name="reason" rows={2} required maxLength={4000} />
        </Field>
        <Problem error={request.error} />
        <button type="submit" disabled={request.isBusy}>
          Dismiss
        </button>
      </form>
    </details>
  );
}

function Origin({ name, view: { finding } }: { name: string; view: FindingView }) {
  // With the status in its query, it is loaded again when a verdict comes.
  const explanation = useLoaded<Explanation>(['runs', name, 'explanation'], { id: finding.id, status: finding.status });
  return (
    <Section title="Evidence chain" aside={<span class="quiet small">Reported by {finding.sources.join(', ')}</span>}>
      <Await loaded={explanation}>{({ agents }) => <Chain run={name} agents={agents} />}</Await>
    </Section>
  );
}
