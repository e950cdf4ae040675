import { useRef, useState } from 'preact/hooks';
import type { PlaybookLine } from '../../../contracts/browsing.ts';
import { counted } from '../../../contracts/collections.ts';
import { describeBasis, describeTokens } from '../../../reports/estimate.ts';
import { formatCompact, formatNumber, formatUsd } from '../../../reports/text.ts';
import type { Draft, LaunchChoices } from '../../api.ts';
import { Await, Facts, Notes, Problem, Section, Stat } from '../parts/basics.tsx';
import { BudgetFields, budgetOf, Field, type Fields, numberOf, submitted } from '../parts/form.tsx';
import { link } from '../route.ts';
import { post, useLoaded, useRequest } from '../server.ts';

/** In the list of playbooks, beside the names. */
const [GOAL, FILE] = [':goal', ':file'];

interface KindForm {
  kind: string;
  title: string;
  hint: string;
  playbook: string;
  goalLabel: string;
  /** Whether a goal needs a test command beside it. */
  needsTest?: true;
  more: [label: string, name: string, placeholder?: string][];
}

/** The kinds that the page can launch. */
const FORMS: [KindForm, ...KindForm[]] = [
  {
    kind: 'audit',
    title: 'Audit',
    hint: 'Look for flaws. Changes nothing.',
    playbook: 'security',
    goalLabel: 'What to look for',
    more: [
      ['Only changes since', 'since', 'A git ref'],
      ['Dismissals file', 'dismissals'],
    ],
  },
  {
    kind: 'migration',
    title: 'Migration',
    hint: 'Change files, and ask for a branch.',
    playbook: GOAL,
    goalLabel: 'What to change',
    needsTest: true,
    more: [['Branch to ask for', 'branch']],
  },
];

export function Launch() {
  const choices = useLoaded<LaunchChoices>(['playbooks']);
  const [form, setForm] = useState(FORMS[0]);
  const [draft, setDraft] = useState<Draft>();
  const edits = useRef(0);
  const estimating = useRequest();
  // An estimate stands only for the form as it was, even if it arrives after an edit.
  function onEdit(): void {
    edits.current++;
    setDraft(undefined);
  }
  const estimate = (fields: Fields) =>
    estimating.run(async () => {
      const editsBefore = edits.current;
      const estimated = await post<Draft>(['drafts'], requestOf(fields));
      if (edits.current === editsBefore) setDraft(estimated);
    });
  return (
    <>
      <header class="heading">
        <h1>New run</h1>
      </header>
      <Await loaded={choices}>
        {({ folder, playbooks }) => (
          <div class="columns">
            <form class="card stack" onSubmit={submitted(estimate)} onInput={onEdit}>
              <div class="pair">
                {FORMS.map((each) => (
                  <Kind key={each.kind} form={each} isChosen={each === form} choose={setForm} />
                ))}
              </div>
              <Field label="Repository or folder">
                <input name="path" defaultValue={folder} required spellcheck={false} />
              </Field>
              <Work key={form.kind} form={form} playbooks={playbooks.filter(({ kind }) => kind === form.kind)} />
              <BudgetFields />
              <MoreOptions form={form} />
              <Problem error={estimating.error} />
              <button type="submit" class={draft ? '' : 'primary'} disabled={estimating.isBusy}>
                {estimating.isBusy ? 'Estimating…' : 'Estimate'}
              </button>
            </form>
            <Section title="What it would take">
              {draft ? (
                <Estimate draft={draft} />
              ) : (
                <p class="quiet">Estimate first. That freezes the files, and calls no model.</p>
              )}
            </Section>
          </div>
        )}
      </Await>
    </>
  );
}

function Kind({ form, isChosen, choose }: { form: KindForm; isChosen: boolean; choose(form: KindForm): void }) {
  return (
    <label class="option">
      <input type="radio" name="kind" value={form.kind} checked={isChosen} onInput={() => choose(form)} />
      <b>{form.title}</b>
      <small class="quiet">{form.hint}</small>
    </label>
  );
}

function Work({ form, playbooks }: { form: KindForm; playbooks: PlaybookLine[] }) {
  const [chosen, choose] = useState(form.playbook);
  return (
    <>
      <Field label="Playbook" hint={playbooks.find(({ name }) => name === chosen)?.description}>
        <select name="playbook" value={chosen} onInput={({ currentTarget }) => choose(currentTarget.value)}>
          {playbooks.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
          <option value={GOAL}>A goal in my own words</option>
          <option value={FILE}>A playbook file</option>
        </select>
      </Field>
      {chosen === FILE && (
        <Field label="YAML file">
          <input name="file" required spellcheck={false} />
        </Field>
      )}
      {chosen === GOAL && (
        <Field label={form.goalLabel}>
          <textarea name="goal" rows={3} required />
        </Field>
      )}
      {chosen === GOAL && form.needsTest && (
        <Field label="Test command" hint="Shows a unit to be right. {files} stands for its files.">
          <input name="test" required spellcheck={false} placeholder="node --test {files}" />
        </Field>
      )}
    </>
  );
}

function MoreOptions({ form }: { form: KindForm }) {
  const text = (label: string, name: string, placeholder = '') => (
    <Field key={name} label={label}>
      <input name={name} placeholder={placeholder} spellcheck={false} />
    </Field>
  );
  return (
    <details>
      <summary>More options</summary>
      <div class="pair">
        {text('Only these files', 'include', 'Globs, with spaces between')}
        {text('Not these files', 'exclude', 'Globs, with spaces between')}
        {form.more.map((field) => text(...field))}
        {text('Model', 'model', 'As configured')}
        <Field label="Agents at once">
          <input name="concurrency" type="number" min="1" placeholder="As configured" />
        </Field>
        <label>
          <input name="rulesOnly" type="checkbox" /> Rules alone, with no model
        </label>
      </div>
    </details>
  );
}

function Estimate({ draft }: { draft: Draft }) {
  const { model, files, units, likely, least, most, basis, excluded, notices } = draft;
  const launching = useRequest();
  const launch = () =>
    launching.run(async () => {
      const { run } = await post<{ run: string }>(['drafts', draft.draft, 'launch']);
      location.assign(link(['runs', run]));
    });
  const isPriced = likely.usd !== null;
  const cost = isPriced ? formatUsd(likely.usd) : `${formatCompact(likely.tokens)} tokens`;
  const range = isPriced
    ? `${formatUsd(least.usd)} to ${formatUsd(most.usd)}, for ${describeTokens(draft)}`
    : `${formatCompact(least.tokens)} to ${formatCompact(most.tokens)}. The price is unknown`;
  const facts: [string, string][] = [
    ['Playbook', draft.playbook],
    ['Model', model ?? 'None'],
    ['Scope', `${counted(files, 'file')} in ${counted(units, 'unit')}`],
    ...excluded.map(([reason, count]): [string, string] => ['Excluded', `${formatNumber(count)} × ${reason}`]),
  ];
  return (
    <div class="stack" aria-live="polite">
      <Stat label="Likely cost" value={model ? cost : 'Nothing'}>
        {model && (
          <span class="quiet small">
            {range}. {describeBasis(basis)}
          </span>
        )}
      </Stat>
      <Facts facts={facts} />
      <Notes
        tone="caution"
        lines={model ? notices : ['Rules will run alone: no model will read the code.', ...notices]}
      />
      <Problem error={launching.error} />
      <button type="button" class="primary" disabled={launching.isBusy} onClick={launch}>
        {launching.isBusy ? 'Launching…' : 'Launch'}
      </button>
    </div>
  );
}

function requestOf({ playbook, file, rulesOnly, include, exclude, concurrency, ...fields }: Fields): object {
  return {
    ...fields,
    ...budgetOf(fields),
    playbook: playbook === GOAL ? undefined : (file ?? playbook),
    model: rulesOnly ? false : fields.model,
    include: include?.split(/\s+/),
    exclude: exclude?.split(/\s+/),
    concurrency: numberOf(concurrency),
  };
}
