import type { ComponentChildren } from 'preact';
import { dollars, flagOf, wholeNumber } from '../../../contracts/command.ts';

/** What was filled in, trimmed. An empty field is absent. */
export type Fields = Record<string, string | undefined>;

/** The button that was pressed counts as a field. */
export function submitted(act: (fields: Fields) => void) {
  return (event: SubmitEvent & { currentTarget: HTMLFormElement }) => {
    event.preventDefault();
    act(fieldsOf(event.currentTarget, event.submitter));
  };
}

export function fieldsOf(form: HTMLFormElement, button?: HTMLElement | null): Fields {
  return Object.fromEntries(
    [...new FormData(form, button)].map(([name, value]) => [name, `${value}`.trim() || undefined]),
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child.
    <label class="field">
      <span>{label}</span>
      {children}
      {hint && <small class="quiet">{hint}</small>}
    </label>
  );
}

export function Check({ name, label, isOn }: { name: string; label: string; isOn?: boolean }) {
  return (
    <label class="check">
      <input name={name} type="checkbox" defaultChecked={isOn} /> {label}
    </label>
  );
}

/** Errors speak of flags. Where the form has a field for one, its label takes the flag's place, except in a command. */
export function inFormTerms(error: string | undefined, labels: Record<string, string>): string | undefined {
  const byFlag = new Map(Object.entries(labels).map(([name, label]) => [flagOf(name), `“${label}”`]));
  return error?.replace(/`[^`\n]*`|'[^'\n]*--[^'\n]*'|--[a-z-]+/g, (found) => byFlag.get(found) ?? found);
}

/** Reads an amount as the command line does. Text that is none is passed on, for the server to refuse by its name. */
export function amountOf(name: string, text: string): number | string {
  try {
    return (name === 'budgetUsd' ? dollars : wholeNumber(1).parse)(text.trim());
  } catch {
    return text;
  }
}
