import { createHash } from 'node:crypto';
import { counted } from '../contracts/collections.ts';
import type { Finding, Quoted } from '../contracts/findings.ts';
import type { ActionReport, Report } from '../contracts/report.ts';
import type { Wording } from '../kinds/kind.ts';
import { claimLabel } from './answer.ts';
import {
  describeEntryPoints,
  describePasses,
  detailsOf,
  entryPointsOf,
  isFolded,
  quotesOf,
  surveyIntroduction,
} from './details.ts';
import { excerptLines } from './excerpt.ts';
import { type Filters, filtersFor } from './html-filter.ts';
import { style } from './html-style.ts';
import { type Content, html } from './html-text.ts';
import { FEW_OUTCOMES, outcomeLists } from './outcomes.ts';
import { capitalize, formatNumber, printableLines } from './text.ts';
import * as words from './wording.ts';

/** The whole report as one page that loads nothing and runs nothing. */
export function renderHtml(report: Report, wording: Wording): string {
  const filters = filtersFor(words.findingGroups(report).flatMap(([, group]) => group));
  const allStyle = html`${style}${filters.rules}`;
  const styleHash = createHash('sha256').update(allStyle.source).digest('base64');
  const sections = [
    section('Summary', paragraphs(report.summary)),
    section('Claims', claims(report)),
    section('Output', output(report)),
    section('Fix first', priorities(report)),
    outcomes(report),
    section('The run', aboutTheRun(report)),
    findings(report, filters),
    section('Dropped', dropped(report)),
    section('Open questions', questions(report)),
    section('Follow-ups', followUps(report)),
    section('Actions', bullets(report.actions, action)),
    section('Survey', survey(report)),
    section('Passes', bullets(describePasses(report), String)),
    section('Coverage', coverage(report)),
    section('Checks', checks(report)),
    section('Artifacts', artifacts(report)),
    section('Usage', usage(report)),
  ];
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${words.headline(report, wording)} · ${report.run} · Muster</title>
<style>${allStyle}</style>
</head>
<body><main>
${header(report, wording)}
${sections}
</main></body>
</html>
`.source;
}

function header(report: Report, wording: Wording): Content {
  const tiles = words.findingGroups(report).map(([severity, { length }]) => {
    return html`<a class="${severity}" href="#${severity}"><b>${formatNumber(length)}</b> ${severity}</a>`;
  });
  const gaps = bullets(report.gaps, String);
  return html`<header>
<h1 class="${words.toneOf(report)}">${words.headline(report, wording)}</h1>
<p class="outcome">${wording.outcome(report)}</p>
${gaps && html`<aside class="bad"><p class="tag">Gaps</p>${gaps}</aside>`}
${tiles.length > 0 && html`<nav>${tiles}</nav>`}
</header>`;
}

function aboutTheRun(report: Report): Content {
  return html`<dl>${words.factsOf(report).map(([label, value]) => html`<dt>${label}</dt><dd><code>${value}</code></dd>`)}</dl>
${words.noticesOf(report).map((notice) => html`<aside class="caution">${paragraphs(notice)}</aside>`)}`;
}

function claims({ answer }: Report): Content {
  return bullets(answer?.claims ?? [], (claim) => {
    return html`<b>${claimLabel(claim)}:</b> ${claim.text}${claim.evidence.map(excerpt)}`;
  });
}

function output(report: Report): Content {
  if (report.output === undefined) return undefined;
  const lines = printableLines(JSON.stringify(report.output, null, 2));
  return html`<pre>${lines.map((line) => html`${line}\n`)}</pre>`;
}

function priorities(report: Report): Content {
  return bullets(words.prioritiesOf(report), ({ id, title, severity }) => {
    return html`<a href="#${id}">${title}</a> <span class="tag ${severity}">${severity}</span>`;
  });
}

function outcomes(report: Report): Content {
  return outcomeLists(report).map(({ title, tally, outcomes: all }) => {
    const list = bullets(all, ({ word, tone, subject, reason, quotes }) => {
      return html`<span class="tag ${tone}">${word}</span> ${subject}${quiet(reason)}${quotes.map(excerpt)}`;
    });
    return section(
      title,
      list
        ? html`<details${all.length <= FEW_OUTCOMES && ' open'}><summary>${tally}</summary>${list}</details>`
        : paragraphs(tally),
    );
  });
}

function findings(report: Report, { form, classesOf }: Filters): Content {
  const groups = words.findingGroups(report).map(([severity, group]) => {
    const title = `${capitalize(severity)} (${formatNumber(group.length)})`;
    const cards = group.map((finding) => card(report, finding, classesOf([finding])));
    const noun = counted(group.length, words.findingNoun(report));
    const body = isFolded(severity) ? html`<details><summary>${noun}</summary>${cards}</details>\n` : cards;
    return html`<div class="${classesOf(group)}"><h2 id="${severity}">${title}</h2>\n${body}</div>\n`;
  });
  return [form, groups];
}

function card(report: Report, finding: Finding, classes: string): Content {
  const { label, reason } = words.verdictLabel(finding);
  const origin = [words.checkLabel(report, finding), finding.id, ...finding.sources].join(' · ');
  return html`<article id="${finding.id}" class="${finding.severity} ${classes}">
<h3>${finding.title}</h3>
<p class="quiet"><span class="tag">${finding.severity}</span> · ${origin}</p>
${paragraphs(finding.explanation)}
${quotesOf(finding).map(excerpt)}
${finding.absences.map((absence) => html`<p class="quiet">${words.describeAbsence(absence)}</p>`)}
${detailsOf(finding).map(([name, text]) => html`<p><b>${name}:</b> ${flowed(text)}</p>`)}
<p><span class="tag ${finding.status === 'confirmed' ? 'good' : 'caution'}">${label}:</span> ${flowed(reason)}</p>
${finding.verdict?.evidence.map(excerpt)}
</article>\n`;
}

function excerpt(evidence: Quoted): Content {
  const [place, url] = [html`<code>${words.placeOf(evidence)}</code>`, words.webAddressOf(evidence)];
  const caption = html`${url ? html`<a href="${url}" rel="noreferrer">${place}</a>` : place}${evidence.role && ` · ${evidence.role}`}`;
  const lines = excerptLines(evidence).map(({ number, text }) => html`<span data-line="${number}">${text}</span>`);
  return html`<figure><figcaption>${caption}</figcaption><pre>${lines}</pre></figure>`;
}

function dropped(report: Report): Content {
  const entries = bullets(report.dropped, (finding) => {
    const places = finding.evidence.slice(0, 1).map(words.placeOf);
    return [finding.title, ' ', codes([...places, finding.id]), quiet(words.whyDropped(finding))];
  });
  return entries && html`<details><summary>${words.describeDropped(report)}</summary>${entries}</details>`;
}

function questions(report: Report): Content {
  return bullets(report.openQuestions, ({ question, paths }) => [flowed(question), ' ', codes(paths)]);
}

function followUps(report: Report): Content {
  return bullets(report.followUps, ({ question, answer }) => [flowed(question), quiet(answer)]);
}

function action(entry: ActionReport): Content {
  const history = words.actionHistory(entry).map(quiet);
  return html`<b>${words.actionStatusOf(entry)}</b> ${entry.title} ${codes([entry.id, entry.kind])}${history}`;
}

function coverage(report: Report): Content {
  const groups = words.filesByStatus(report).flatMap(([status, files]) =>
    words.byReason(files).map(([reason, group]) => {
      const title = html`<span class="tag ${status}">${formatNumber(group.length)} ${status}</span> ${reason}`;
      const paths = bullets(group, ({ path }) => html`<code>${path}</code>`);
      return html`<details${words.isGap(status) && ' open'}><summary>${title}</summary>${paths}</details>\n`;
    }),
  );
  const entryPoints = bullets(entryPointsOf(report), ({ name, path, line, status }) => {
    return html`<span class="tag ${status}">${status}</span> <code>${name}</code> ${codes([`${path}:${line}`])}`;
  });
  const folded = describeEntryPoints(report).map(
    (title) => html`<details><summary>${title}</summary>${entryPoints}</details>\n`,
  );
  return [paragraphs(words.describeCoverage(report)), folded, groups];
}

function survey({ survey: made }: Report): Content {
  const facts = bullets(made?.facts ?? [], ({ fact, evidence }) => [
    flowed(fact),
    ' ',
    codes(evidence.map(words.placeOf)),
  ]);
  return made && [paragraphs(surveyIntroduction(made)), facts];
}

function checks(report: Report): Content {
  return bullets(report.checks, ({ id, description }) => [html`<code>${id}</code>`, quiet(description)]);
}

function artifacts(report: Report): Content {
  return bullets(report.artifacts, ({ name, ref }) => [name, ' ', codes([ref])]);
}

function usage(report: Report): Content {
  const [head = [], ...rows] = words.usageTable(report);
  const table = html`<div class="table"><table>
<tr>${head.map((text) => html`<th>${text}</th>`)}</tr>
${rows.map((row) => html`<tr>${row.map((text) => html`<td>${text}</td>`)}</tr>\n`)}
</table></div>`;
  return [paragraphs(words.describeUsage(report)), rows.length > 0 && table];
}

function section(title: string, body: Content): Content {
  return body && html`<section><h2>${title}</h2>\n${body}</section>\n`;
}

function bullets<T>(items: readonly T[], show: (item: T) => Content): Content {
  return items.length > 0 && html`<ul>\n${items.map((item) => html`<li>${show(item)}</li>\n`)}</ul>`;
}

function paragraphs(text: string): Content {
  const lines = printableLines(text).filter((line) => line.trim());
  return lines.length > 0 && lines.map((line) => html`<p>${line}</p>`);
}

function codes(texts: string[]): Content {
  return html`<code class="quiet">${texts.join(' · ')}</code>`;
}

function quiet(text: string): Content {
  return html`<div class="quiet">${flowed(text)}</div>`;
}

function flowed(text: string): string {
  return printableLines(text).join(' ');
}
