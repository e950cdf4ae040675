// What can be launched from the page. A field is named as its option is in the library.

import { askModes, depths } from '../../../contracts/choices.ts';
import { BUDGET_LABELS } from '../parts/budget.tsx';
import { amountOf, type Fields } from '../parts/form.tsx';

export interface FieldSpec {
  name: string;
  label: string;
  /** `words` and `lines` are lists. By default it is one line of text. */
  type?: 'text area' | 'words' | 'lines' | 'number' | 'check';
  choices?: readonly string[];
  hint?: string;
  placeholder?: string;
  isOn?: true;
}

export interface FormSpec {
  name: string;
  title: string;
  hint: string;
  /** A schedule has none: it is added, with no estimate. */
  kind?: string;
  /** Its command, and the fields that are that command's arguments. */
  command: string[];
  arguments: string[];
  fields: FieldSpec[];
  /** The playbooks on offer after the first field, and the one that is chosen at first. */
  playbooks?: { kind: string; usual: string; goalLabel?: string };
  more: FieldSpec[];
  /** What else its command can do. */
  elsewhere: string;
}

/** In the list of playbooks, beside the names. */
export const [GOAL, FILE] = [':goal', ':file'];

const PATH: FieldSpec = { name: 'path', label: 'Repository or folder' };
const DEPTH: FieldSpec = { name: 'depth', label: 'Depth', choices: depths, placeholder: "The playbook's" };
const BRANCH: FieldSpec = { name: 'branch', label: 'Branch to ask for' };
const DISMISSALS: FieldSpec = {
  name: 'dismissals',
  label: 'Dismissals file',
  placeholder: "In place of the project's",
};
const PROJECT_DISMISSALS: FieldSpec = {
  name: 'projectDismissals',
  label: "Apply the project's muster-dismissals.yaml, if it has one",
  type: 'check',
  isOn: true,
};
const COMMANDS: FieldSpec[] = [
  { name: 'setup', label: 'Setup command', hint: 'Installs what the tests need. It sees only committed files.' },
  { name: 'test', label: 'Test command', hint: "Needed unless a playbook has one. {files} stands for a unit's files." },
];
const BRANCHING: FieldSpec[] = [
  BRANCH,
  { name: 'split', label: 'A branch for each of', choices: ['owners', 'folders'], placeholder: 'One branch for all' },
  { name: 'reviewPilot', label: 'Ask me after the first unit', type: 'check' },
];
const OUTWARD = 'Pushing and pull requests (`--until-merged`, `--allow`), `--no-sandbox` and `--tools`';

export const BUDGET: FieldSpec[] = Object.entries(BUDGET_LABELS).map(([name, label]) => ({
  name,
  label,
  type: 'number',
  placeholder: 'No ceiling',
}));

export const COMMON: FieldSpec[] = [
  { name: 'include', label: 'Only these files', type: 'words', placeholder: 'Globs, with spaces between' },
  { name: 'exclude', label: 'Not these files', type: 'words', placeholder: 'Globs, with spaces between' },
  { name: 'model', label: 'Model', placeholder: 'As configured' },
  { name: 'concurrency', label: 'Agents at once', type: 'number', placeholder: 'As configured' },
  { name: 'noModel', label: 'Rules alone, with no model', type: 'check' },
];

export const FORMS: [FormSpec, ...FormSpec[]] = [
  {
    name: 'audit',
    title: 'Audit',
    hint: 'Look for flaws. Changes nothing.',
    kind: 'audit',
    command: ['audit'],
    arguments: ['path'],
    fields: [PATH, PROJECT_DISMISSALS],
    playbooks: { kind: 'audit', usual: 'security', goalLabel: 'What to look for' },
    more: [
      DEPTH,
      { name: 'since', label: 'Only changes since', placeholder: 'A git ref' },
      { name: 'baseline', label: 'Compare with', placeholder: 'An earlier run, or its report' },
      DISMISSALS,
      { name: 'alerts', label: "Judge a scanner's alerts", type: 'lines', placeholder: 'SARIF files, one to a line' },
    ],
    elsewhere: 'Filing issues (`--allow`), `--fail-on`, `--sarif` and `--tools`',
  },
  {
    name: 'fixes',
    title: 'Fixes',
    hint: "Fix an audit's findings, each with a test.",
    kind: 'migration',
    command: ['migrate'],
    arguments: ['path'],
    fields: [
      { name: 'from', label: 'Audit to fix', placeholder: 'Its id, or "last"' },
      { name: 'finding', label: 'Findings', type: 'words', placeholder: 'All that are confirmed' },
      { ...PATH, placeholder: "The audit's" },
      ...COMMANDS,
    ],
    more: BRANCHING,
    elsewhere: OUTWARD,
  },
  {
    name: 'migration',
    title: 'Migration',
    hint: 'Change files, and ask for a branch.',
    kind: 'migration',
    command: ['migrate'],
    arguments: ['path'],
    fields: [PATH, ...COMMANDS, { name: 'reviewPlan', label: 'Ask me before following the plan', type: 'check' }],
    playbooks: { kind: 'migration', usual: GOAL, goalLabel: 'What to change' },
    more: BRANCHING,
    elsewhere: OUTWARD,
  },
  {
    name: 'question',
    title: 'Question',
    hint: 'Get an answer with checked quotes.',
    kind: 'question',
    command: ['ask'],
    arguments: ['question', 'path'],
    fields: [PATH, { name: 'question', label: 'What to ask', type: 'text area' }],
    more: [{ name: 'mode', label: 'Mode', choices: askModes, placeholder: 'By the size of the sources' }],
    elsewhere: '`--panel` and `--tools`',
  },
  {
    name: 'campaign',
    title: 'Campaign',
    hint: 'One playbook over many repositories.',
    kind: 'campaign',
    command: ['campaign'],
    arguments: ['file'],
    fields: [{ name: 'file', label: 'Campaign file', hint: '"muster init campaign" writes one to start from.' }],
    more: [DEPTH, { name: 'baseline', label: 'Compare with', placeholder: 'An earlier campaign' }, BRANCH],
    elsewhere: OUTWARD,
  },
  {
    name: 'schedule',
    title: 'Schedule',
    hint: 'An audit or a campaign, every night.',
    command: ['schedule', 'add'],
    arguments: ['target'],
    fields: [
      { name: 'target', label: 'Folder, git address or campaign file' },
      {
        name: 'cron',
        label: 'When',
        placeholder: '0 2 * * *',
        hint: "Cron's five fields, in this machine's time zone.",
      },
      { ...PROJECT_DISMISSALS, label: "Apply the folder's muster-dismissals.yaml, and make it if need be" },
    ],
    more: [
      { name: 'every', label: 'Or how often', placeholder: 'Such as 6h' },
      { name: 'id', label: 'Name', placeholder: "The folder's or the file's" },
      { name: 'playbook', label: 'Playbook of an audit', placeholder: 'security' },
      DEPTH,
      DISMISSALS,
    ],
    elsewhere: '',
  },
];

export function fieldsOfForm({ fields, more, playbooks }: FormSpec): FieldSpec[] {
  const chosen = playbooks
    ? [
        { name: 'playbook', label: 'Playbook' },
        { name: 'goal', label: playbooks.goalLabel ?? '' },
      ]
    : [];
  return [...chosen, ...fields, ...BUDGET, ...more, ...COMMON];
}

/** The options of the launch. A field that is empty gives none. */
export function optionsOf(form: FormSpec, filled: Fields): Record<string, unknown> {
  const entries = fieldsOfForm(form).map((field) => [field.name, parsed(field, filled[field.name])]);
  const { noModel, ...options } = Object.fromEntries(entries);
  const playbook = options.playbook === FILE ? (filled.playbookFile ?? '') : options.playbook;
  return { ...options, playbook: playbook === GOAL ? undefined : playbook, model: noModel ? false : options.model };
}

function parsed({ name, type }: FieldSpec, text: string | undefined): unknown {
  if (text === undefined) return undefined;
  if (type === 'words' || type === 'lines') return text.split(type === 'words' ? /\s+/ : /\s*\n\s*/);
  return type === 'check' ? true : type === 'number' ? amountOf(name, text) : text;
}
