import type { Report } from '../contracts/report.ts';
import type { Wording } from '../kinds/kind.ts';
import { renderHtml } from './html.ts';
import { renderMarkdown } from './markdown.ts';
import { renderSarif } from './sarif.ts';
import { printableJson } from './text.ts';

/** By the name that `--format` takes. Each ends with a newline. */
export const formats = {
  json: (report) => printableJson(report, 2),
  md: renderMarkdown,
  html: renderHtml,
  sarif: renderSarif,
} satisfies Record<string, (report: Report, wording: Wording) => string>;

export type Format = keyof typeof formats;
