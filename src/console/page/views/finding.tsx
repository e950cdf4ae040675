import type { Explanation } from '../../../contracts/trace.ts';
import { detailsOf } from '../../../reports/details.ts';
import { capitalize } from '../../../reports/text.ts';
import { describeAbsence, verdictLabel, whyDropped } from '../../../reports/wording.ts';
import type { FindingView } from '../../api.ts';
import { useHeldKey } from '../keys.ts';
import { Await, Badge, Facts, Notes, Prose, Section } from '../parts/basics.tsx';
import { Chain } from '../parts/chain.tsx';
import { Quote, Quotes } from '../parts/code.tsx';
import { useLoaded } from '../server.ts';
import { Dismissal } from './dismissal.tsx';

interface Props {
  name: string;
  id: string;
  /** A researcher's note toward an answer, which has no severity and nothing to verify or dismiss. */
  isNote: boolean;
  isBundle: boolean;
  everyMs: number | undefined;
}

export function Finding({ name, id, isNote, isBundle, everyMs }: Props) {
  const loaded = useLoaded<FindingView>(['runs', name, 'findings', id], {}, everyMs);
  useHeldKey('d', Boolean(loaded.data ?? loaded.error));
  return (
    <Await loaded={loaded}>
      {(view) => (
        <>
          <article class="card stack">
            <Claim view={view} isNote={isNote} />
            {!isNote && <Judgement view={view} />}
            {!isNote && !isBundle && <Dismissal view={view} />}
          </article>
          <Origin view={view} everyMs={everyMs} />
        </>
      )}
    </Await>
  );
}

function Claim({ view: { finding, check, way, passages, sites }, isNote }: { view: FindingView; isNote: boolean }) {
  const details = detailsOf(finding);
  return (
    <>
      <div>
        <h2 class="large">{finding.title}</h2>
        <p class="tags quiet small">
          <Badge word={isNote ? 'note' : finding.severity} /> {isNote ? finding.id : `${check} · ${finding.id}`}
        </p>
      </div>
      <Notes tone="plain" lines={'by' in finding ? [whyDropped(finding)] : []} />
      <Prose text={finding.explanation} />
      {details.length > 0 && <Facts facts={details} />}
      {way.length > 0 && (
        <div>
          <h3>From entry to flaw</h3>
          <ol class="chain">
            {way.map((passage) => (
              <li>
                <Quote passage={passage} />
              </li>
            ))}
          </ol>
        </div>
      )}
      <Quotes passages={passages} />
      <Notes tone="plain" lines={finding.absences.map(describeAbsence)} />
      {sites.length > 0 && <h3>Other places to change</h3>}
      <Quotes passages={sites} />
    </>
  );
}

function Judgement({ view: { finding, verdictPassages } }: { view: FindingView }) {
  const { label, reason } = verdictLabel(finding);
  return (
    <>
      <div class={`notes is-${finding.verdict?.verdict ?? finding.status}`}>
        <b class="tinted">{label}</b>
        <Prose text={capitalize(reason)} />
      </div>
      <Quotes passages={verdictPassages} />
    </>
  );
}

function Origin({ view: { owner, finding }, everyMs }: { view: FindingView; everyMs: number | undefined }) {
  const explanation = useLoaded<Explanation>(['runs', owner, 'explanation'], { id: finding.id }, everyMs);
  return (
    <Section title="Evidence chain" aside={<span class="quiet small">Reported by {finding.sources.join(', ')}</span>}>
      <Await loaded={explanation}>{({ agents }) => <Chain run={owner} agents={agents} />}</Await>
    </Section>
  );
}
