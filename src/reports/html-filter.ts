// Filters for the HTML report, in CSS alone, so that the page still runs nothing.
import { countBy } from '../contracts/collections.ts';
import type { Finding } from '../contracts/findings.ts';
import { type Content, html } from './html-text.ts';
import { formatNumber } from './text.ts';

const MAX_CHOICES = 30;

const FACETS: [label: string, valuesOf: (finding: Finding) => string[]][] = [
  ['Severity', ({ severity }) => [severity]],
  ['Status', ({ status, fate }) => [status, ...(fate ? [fate] : [])]],
  ['Owner', ({ owners }) => (owners?.length === 0 ? ['nobody'] : (owners ?? []))],
  ['Check', ({ check }) => [check]],
];

export interface Filters {
  form: Content;
  rules: Content;
  /** For the element that holds these findings. */
  classesOf(findings: Finding[]): string;
}

/** One row of choices for each facet in which the findings differ. Classes are numbers, so no outside text gets into CSS. */
export function filtersFor(findings: Finding[]): Filters {
  const facets = FACETS.flatMap(([label, valuesOf], at) => {
    const counts = countBy(findings.flatMap(valuesOf), (value) => value).filter(([, count]) => count < findings.length);
    const choices = counts.slice(0, MAX_CHOICES).map(([value, count], nth) => ({ value, count, id: `f${at}-${nth}` }));
    return choices.length > 0 ? { label, valuesOf, choices } : [];
  });
  const rows = facets.map(({ label, choices }) => {
    const inputs = choices.map(
      ({ value, count, id }) =>
        html`<label><input type="radio" name="${label}" id="${id}">${value} (${formatNumber(count)})</label>`,
    );
    return html`<fieldset><legend>${label}</legend><label><input type="radio" name="${label}" checked>all</label>${inputs}</fieldset>\n`;
  });
  return {
    form: rows.length > 0 && html`<form class="filters" aria-label="Filter the findings">\n${rows}</form>\n`,
    rules: facets.flatMap(({ choices }) =>
      choices.map(({ id }) => html`main:has(#${id}:checked) .filtered:not(.${id}) { display: none }\n`),
    ),
    classesOf(some) {
      const own = facets.flatMap(({ valuesOf, choices }) => {
        const values = new Set(some.flatMap(valuesOf));
        return choices.flatMap(({ value, id }) => (values.has(value) ? id : []));
      });
      return ['filtered', ...own].join(' ');
    },
  };
}
