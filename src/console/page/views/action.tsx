import { counted } from '../../../contracts/collections.ts';
import type { Tests } from '../../../contracts/report.ts';
import { describeFixes } from '../../../reports/outcomes.ts';
import { formatNumber } from '../../../reports/text.ts';
import { actionStatusOf, titleOf } from '../../../reports/wording.ts';
import { type ActionPage, BUNDLE_PREFIX } from '../../api.ts';
import { Age, Await, Badge, Facts, Notes, Path, Section, Stat } from '../parts/basics.tsx';
import { Diff } from '../parts/diff.tsx';
import { Pager } from '../parts/filters.tsx';
import { type Selection, useSelection } from '../parts/selection.ts';
import { link, type Route } from '../route.ts';
import { token, useLoaded, useRun } from '../server.ts';
import { Decision } from './decision.tsx';
import { FixRow } from './fixes.tsx';

/** With no more files than this, even what rules made is unfolded. */
const FEW_FILES = 5;
const MAX_TESTS_NAMED = 50;

export function Action({ name, id, query }: { name: string; id: string; query: Route['query'] }) {
  const detail = useRun(name).data;
  // While the run is running, the action's status may change without the run's.
  const status = detail?.actions.find((action) => action.id === id)?.status;
  const loaded = useLoaded<ActionPage>(['runs', name, 'actions', id], { ...query, status });
  const leftOut = useSelection(`left out ${name} ${id} ${token}`);
  const isBundle = name.startsWith(BUNDLE_PREFIX);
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
                <a href={link(['runs', name])}>{detail ? titleOf(detail) : action.run}</a> ·{' '}
                <Path path={detail?.path ?? ''} /> · {id} of {action.run} · asked <Age at={action.requestedAt} />
              </p>
            </div>
          </header>
          <div class="columns">
            <Review
              name={name}
              action={action}
              leftOut={action.canNarrow && action.status === 'requested' && !isBundle && leftOut}
            />
            <Decision name={name} action={action} detail={detail} isBundle={isBundle} leftOut={leftOut.picked} />
          </div>
        </>
      )}
    </Await>
  );
}

function Review({ name, action, leftOut }: { name: string; action: ActionPage; leftOut: Selection | false }) {
  const { fixes, warnings, facts, text, tests, files } = action;
  const choiceOf = (path: string) =>
    leftOut ? { isKept: !leftOut.picked.includes(path), toggle: () => leftOut.toggle(path) } : undefined;
  return (
    <div class="stack">
      {fixes && (
        <Section title={describeFixes(fixes)}>
          <div class="rows boxed">
            {fixes.map((fix) => (
              <FixRow key={fix.finding} fix={fix} href={link(['runs', name, 'fixes', fix.finding])} />
            ))}
          </div>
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
        <Diff key={file.path} file={file} folds={files.total > FEW_FILES} choice={choiceOf(file.path)} />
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
