import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Draft, LaunchChoices } from '../../api.ts';
import { Await, Problem, Prose, Section } from '../parts/basics.tsx';
import { type Fields, fieldsOf, inFormTerms, submitted } from '../parts/form.tsx';
import { link, type Route } from '../route.ts';
import { post, useLoaded, useRequest } from '../server.ts';
import { commandOf } from './command.ts';
import { Estimate } from './estimate.tsx';
import { Input, PlaybookChoice, Suggestions } from './fields.tsx';
import { BUDGET, COMMON, type FieldSpec, FORMS, type FormSpec, fieldsOfForm, optionsOf } from './forms.ts';

/** Each form as it was left, by the number on its entry in the browser's history, so that Back finds it again. */
const left = new Map<number, { form: FormSpec; filled: Fields }>();

/** `given` fills the form in, as "Fix these" does. A link can fill in no command. */
export function Launch({ given: { form: wanted, from, finding, path } }: { given: Route['query'] }) {
  const choices = useLoaded<LaunchChoices>(['playbooks']);
  const [back] = useState(left.get(history.state));
  const [form, setForm] = useState(back?.form ?? FORMS.find(({ name }) => name === wanted) ?? FORMS[0]);
  const typed = useRef<Fields>({ from, finding, path });
  const restored = useRef(back?.filled);
  function choose(other: FormSpec): void {
    restored.current = undefined;
    setForm(other);
  }
  return (
    <>
      <header class="heading">
        <h1>New run</h1>
      </header>
      <div class="stack">
        <div class="options">
          {FORMS.map((each) => (
            <label key={each.name} class="option">
              <input type="radio" name="form" checked={each === form} onInput={() => choose(each)} />
              <b>{each.title}</b>
              <small class="quiet">{each.hint}</small>
            </label>
          ))}
        </div>
        <Await loaded={choices}>
          {(loaded) => (
            <Form key={form.name} form={form} choices={loaded} typed={typed.current} restored={restored.current} />
          )}
        </Await>
      </div>
    </>
  );
}

interface FormProps {
  form: FormSpec;
  choices: LaunchChoices;
  /** Carries what a person has typed over from one form to the next. */
  typed: Fields;
  /** Every field of this form, as it was left. */
  restored: Fields | undefined;
}

function Form({ form, choices, typed, restored }: FormProps) {
  const { kind, playbooks, fields, more } = form;
  const element = useRef<HTMLFormElement>(null);
  const folder = form.fields.some(({ name }) => name === 'from') ? undefined : choices.folder;
  const [initial] = useState<Fields>(
    restored ?? { ...typed, path: typed.path ?? folder, target: typed.path ?? folder },
  );
  const [filled, setFilled] = useState<Fields>({});
  // An estimate stands only for the form as it was, even if it arrives after an edit.
  const [estimated, setEstimated] = useState<{ draft: Draft; of: Fields }>();
  const draft = estimated?.of === filled ? estimated.draft : undefined;
  const request = useRequest();
  function onEdit(): void {
    const now = element.current ? fieldsOf(element.current) : {};
    for (const { name } of [...fields, ...BUDGET, ...COMMON])
      if (now[name] !== (name === 'path' ? folder : null)) typed[name] = now[name];
    if (history.state === null) history.replaceState(Date.now(), '');
    left.set(history.state, { form, filled: now });
    setFilled(now);
  }
  useLayoutEffect(onEdit, []);
  const submit = (now: Fields) =>
    request.run(async () => {
      setFilled(now);
      if (kind) return setEstimated({ draft: await post(['drafts'], { kind, ...optionsOf(form, now) }), of: now });
      await post(['schedules'], optionsOf(form, now));
      location.assign(link(['schedules']));
    });
  const labels = Object.fromEntries(fieldsOfForm(form).map(({ name, label }) => [name, label]));
  const inputs = (specs: FieldSpec[]) =>
    specs.map((spec) => (
      <Input key={spec.name} spec={spec} value={initial[spec.name]} isRestored={restored !== undefined} />
    ));
  const [label, busyLabel] = kind ? ['Estimate', 'Estimating…'] : ['Add the schedule', 'Checking…'];
  return (
    <div class="columns">
      <form ref={element} class="card stack" noValidate onSubmit={submitted(submit)} onInput={onEdit}>
        {inputs(fields.slice(0, 1))}
        {playbooks && <PlaybookChoice offer={playbooks} all={choices.playbooks} restored={restored} />}
        {inputs(fields.slice(1))}
        {kind && <Suggestions kind={kind} path={filled.path} />}
        <div class="pair">{inputs(BUDGET)}</div>
        <details open={restored && [...more, ...COMMON].some(({ name }) => restored[name])}>
          <summary>More options</summary>
          <div class="pair">{inputs([...more, ...COMMON])}</div>
        </details>
        <Problem error={inFormTerms(request.error, labels)} />
        <button type="submit" class={draft ? '' : 'primary'} disabled={request.isBusy}>
          {request.isBusy ? busyLabel : label}
        </button>
      </form>
      <div class="stack">
        {kind && (
          <Section title="What it would take">
            {draft ? (
              <Estimate draft={draft} labels={labels} />
            ) : (
              <p class="quiet">Estimate first. That freezes the files, and calls no model.</p>
            )}
          </Section>
        )}
        <Command form={form} filled={filled} draft={draft} />
      </div>
    </div>
  );
}

function Command({ form, filled, draft }: { form: FormSpec; filled: Fields; draft: Draft | undefined }) {
  const { projectDismissals: _, ...options } = optionsOf(form, filled);
  const flags = Object.entries({ ...options, dismissals: draft?.dismissals?.file ?? options.dismissals });
  const words = form.arguments.flatMap((name) => filled[name] ?? []);
  const others = form.elsewhere && `${form.elsewhere} take the command line. `;
  return (
    <Section title="On the command line">
      <div class="stack">
        <pre>
          {commandOf(
            [...form.command, ...words],
            Object.fromEntries(flags.filter(([name]) => !form.arguments.includes(name))),
          )}
        </pre>
        <p class="quiet small">
          <Prose
            text={`${others}\`--help\` lists its rarer flags. A workflow of your own starts with \`muster run FILE\`, and a fork with \`muster fork RUN\`. All of them show here.`}
          />
        </p>
      </div>
    </Section>
  );
}
