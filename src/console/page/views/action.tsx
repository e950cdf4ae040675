import type { RunDetail } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import type { Tests } from '../../../contracts/report.ts';
import { describeFixes, outcomesOfFixes } from '../../../reports/outcomes.ts';
import { formatNumber } from '../../../reports/text.ts';
import { actionHistory, actionStatusOf } from '../../../reports/wording.ts';
import type { ActionPage } from '../../api.ts';
import { Age, Await, Badge, Facts, Notes, Problem, Section, Stat } from '../parts/basics.tsx';
import { Diff } from '../parts/diff.tsx';
import { Pager } from '../parts/filters.tsx';
import { Field, type Fields, submitted } from '../parts/form.tsx';
import { link, type Route } from '../route.ts';
import { post, useLoaded, useRequest } from '../server.ts';

/** With no more files than this, even what rules made is unfolded. */
const FEW_FILES = 5;
const MAX_TESTS_NAMED = 50;

export function Action({ name, id, query }: { name: string; id: string; query: Route['query'] }) {
  const actions = useLoaded<RunDetail>(['runs', name], {}, 1000).data?.actions ?? [];
  // Its content never changes, so it is loaded again only when its status does.
  const status = actions.find((action) => action.id === id)?.status;
  const loaded = useLoaded<ActionPage>(['runs', name, 'actions', id], { ...query, status });
  const next = actions.find((action) => action.id !== id && action.status === 'requested');
  return (
    <Await loaded={loaded}>
      {(action) => (
        <>
          <header class="heading">
            <div>
              <div class="title">
                <h1>{action.title}</h1>
                <span role="status">
                  <Badge word={actionStatusOf(action)} />
                </span>
              </div>
              <p class="quiet small">
                {id} of <a href={link(['runs', name])}>{action.run}</a> · asked <Age at={action.requestedAt} />
              </p>
            </div>
          </header>
          <div class="columns">
            <Review action={action} />
            <Section title="Decision">
              <div class="stack">
                <Decide name={name} action={action} />
                {next && <a href={link(['approvals', name, next.id])}>Now waiting: {next.title}</a>}
              </div>
            </Section>
          </div>
        </>
      )}
    </Await>
  );
}

function Review({ action: { fixes, warnings, facts, text, tests, files } }: { action: ActionPage }) {
  return (
    <div class="stack">
      {fixes && (
        <Section title={describeFixes(fixes)}>
          <Facts facts={outcomesOfFixes(fixes).map(({ word, subject, reason }) => [word, `${subject}. ${reason}`])} />
        </Section>
      )}
      {warnings.length > 0 && (
        <Section title="Risks">
          <Notes tone="caution" lines={warnings} />
        </Section>
      )}
      <Section title="What will happen">
        <Facts facts={facts} />
        {text && <pre>{text}</pre>}
      </Section>
      {tests && <TestResults tests={tests} />}
      {files.items.map((file) => (
        <Diff key={file.path} file={file} folds={files.total > FEW_FILES} />
      ))}
      <Pager page={files} />
    </div>
  );
}

function TestResults({ tests: { status, knownFailures, comparison } }: { tests: Tests }) {
  const { lost = [], newlyFailing = [], newlySkipped = [], gained = [], renamed = [] } = comparison ?? {};
  const changes = Object.entries({ Lost: lost, 'Newly failing': newlyFailing, 'Newly skipped': newlySkipped });
  const named = changes.flatMap(([label, cases]) => cases.map(({ name }) => `${label}: ${name}`));
  const more = named.length > MAX_TESTS_NAMED ? [`And ${counted(named.length - MAX_TESTS_NAMED, 'other')}.`] : [];
  return (
    <Section
      title="Tests"
      aside={knownFailures ? <Badge word="fails only as before" tone="caution" /> : <Badge word={status} />}
    >
      {comparison ? (
        <div class="stack">
          <div class="stats">
            <Stat label="Before" value={formatNumber(comparison.before)} />
            <Stat label="After" value={formatNumber(comparison.after)} />
            {changes.map(([label, cases]) => (
              <Stat key={label} label={label} value={formatNumber(cases.length)} />
            ))}
            <Stat label="Gained" value={formatNumber(gained.length)} />
            {renamed.length > 0 && <Stat label="Renamed" value={formatNumber(renamed.length)} />}
          </div>
          <Notes tone="bad" lines={[...named.slice(0, MAX_TESTS_NAMED), ...more]} />
        </div>
      ) : (
        <p class="quiet">Tests were not compared by name, so a test that was lost would not show here.</p>
      )}
    </Section>
  );
}

function Decide({ name, action }: { name: string; action: ActionPage }) {
  const { run, id, digest, status, signatures, canRevise } = action;
  const request = useRequest();
  const decide = (fields: Fields) =>
    request.run(() => post(['runs', name, 'actions', id, 'decide'], { ...fields, digest }));
  return (
    <>
      <p class="quiet small">
        A decision holds only for the content with this digest: <code class="digest">{digest}</code>
      </p>
      <Problem error={request.error} />
      <Notes tone={status === 'done' ? 'good' : 'plain'} lines={actionHistory(action)} />
      {status === 'requested' && signatures && (
        <>
          <p>A decision on this run must be signed, and the console has no key. Run one of these:</p>
          {['approve', 'reject'].map((decision) => (
            <pre key={decision}>{`muster ${decision} ${run} ${id} --digest ${digest.slice(0, 16)} --sign KEYFILE`}</pre>
          ))}
        </>
      )}
      {status === 'requested' && !signatures && (
        <form class="stack" onSubmit={submitted(decide)}>
          <Field
            label="Note"
            hint={canRevise ? 'For the record. To revise, say what should change.' : 'For the record.'}
          >
            <textarea name="note" rows={3} maxLength={4000} />
          </Field>
          <fieldset class="buttons" disabled={request.isBusy}>
            <button type="submit" name="decision" value="approve" class="primary">
              Approve
            </button>
            {canRevise && (
              <button type="submit" name="decision" value="revise">
                Revise
              </button>
            )}
            <button type="submit" name="decision" value="reject" class="danger">
              Reject
            </button>
          </fieldset>
          {request.isBusy && <p class="quiet">Sending your decision…</p>}
        </form>
      )}
    </>
  );
}
