import { useState } from 'preact/hooks';
import type { PlaybookLine } from '../../../contracts/browsing.ts';
import { Check, Field, type Fields } from '../parts/form.tsx';
import { useLoaded } from '../server.ts';
import { FILE, type FieldSpec, type FormSpec, GOAL } from './forms.ts';

export function Input({ spec, value, isRestored }: { spec: FieldSpec; value?: string; isRestored?: boolean }) {
  const { name, label, type, choices, hint, placeholder, isOn } = spec;
  if (type === 'check') return <Check name={name} label={label} isOn={isRestored ? value !== undefined : isOn} />;
  const shared = { name, placeholder, defaultValue: value, spellcheck: type === 'text area' };
  return (
    <Field label={label} hint={hint}>
      {choices ? (
        <select name={name}>
          <option value="">{placeholder}</option>
          {choices.map((choice) => (
            <option key={choice} selected={choice === value}>
              {choice}
            </option>
          ))}
        </select>
      ) : type === 'text area' || type === 'lines' ? (
        <textarea {...shared} rows={type === 'lines' ? 2 : 3} />
      ) : (
        <input {...shared} />
      )}
    </Field>
  );
}

interface PlaybookProps {
  offer: NonNullable<FormSpec['playbooks']>;
  all: PlaybookLine[];
  restored: Fields | undefined;
}

export function PlaybookChoice({ offer, all, restored }: PlaybookProps) {
  const [chosen, choose] = useState(restored?.playbook ?? offer.usual);
  const playbooks = all.filter(({ kind }) => kind === offer.kind);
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
      {chosen === FILE && <Input spec={{ name: 'playbookFile', label: 'YAML file' }} value={restored?.playbookFile} />}
      {chosen === GOAL && (
        <Input spec={{ name: 'goal', label: offer.goalLabel ?? '', type: 'text area' }} value={restored?.goal} />
      )}
    </>
  );
}

/** What the project's own files suggest. It goes into the fields only when a person asks. */
export function Suggestions({ kind, path }: { kind: string; path: string | undefined }) {
  const suggestions = useLoaded<Record<string, string>[]>(['suggestions'], { kind, path }).data ?? [];
  function fill(form: HTMLFormElement | null, values: Record<string, string>): void {
    for (const [name, value] of Object.entries(values)) Object.assign(form?.elements.namedItem(name) ?? {}, { value });
    form?.dispatchEvent(new Event('input'));
  }
  return (
    <>
      {suggestions.map((values) => (
        <p key={JSON.stringify(values)} class="buttons quiet small">
          <button type="button" onClick={({ currentTarget }) => fill(currentTarget.form, values)}>
            Use these
          </button>
          <span>The project's files suggest</span>
          {Object.values(values).map((value) => (
            <code key={value}>{value}</code>
          ))}
        </p>
      ))}
    </>
  );
}
