import { kinds } from '../../src/kinds/index.ts';
import { formats as byName } from '../../src/reports/formats.ts';
import { renderTerminal as render } from '../../src/terminal/report.ts';

/** Some samples put odd text in every field, the kind too. */
const wordingOf = ({ kind }) => (kinds[kind] ?? kinds.audit).wording;

/** Each format in the wording of the report's own kind, as the front ends use it. */
export const formats = Object.fromEntries(
  Object.entries(byName).map(([name, format]) => [name, (report) => format(report, wordingOf(report))]),
);

export const renderTerminal = (report, style) => render(report, wordingOf(report), style);
