import { parse } from 'csv-parse/sync';
import { z } from 'zod';
import { uniqueBy } from '../contracts/collections.ts';
import { messageOf, UsageError } from '../contracts/errors.ts';
import type { Label } from '../contracts/evaluation.ts';
import { invalidFile, readText } from '../plan/user-file.ts';
import { readYamlFile } from '../plan/yaml-file.ts';
import { fieldNamed, LabelProblem, labelOf } from './label-fields.ts';

const WHAT = 'labels file';
const DELIMITERS = [',', ';', '\t', '|'];
/** How far down a title and notes may push the header. */
const MAX_HEADER_LINE = 50;

const Rows = z.array(
  z.record(z.string(), z.unknown()).transform((row, context) => {
    try {
      return labelOf(Object.entries(row));
    } catch (error) {
      if (!(error instanceof LabelProblem)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
      return z.NEVER;
    }
  }),
);

/** A list, by itself or under `labels`. */
const LabelsFile = z.preprocess(
  (value) => (Array.isArray(value) ? { labels: value } : value),
  z.object({ labels: Rows }, 'must be a list of labels, and only "#" starts a comment'),
);

/** Reads CSV if the name says so, and otherwise YAML, which takes in JSON. */
export async function readLabels(path: string): Promise<Label[]> {
  const labels = /\.(csv|tsv|txt|xlsx?|ods)$/i.test(path)
    ? labelsInTable(await readText(path, WHAT, 'CSV'), path)
    : (await readYamlFile(path, LabelsFile, WHAT)).labels;
  if (labels.length === 0) throw new UsageError(`The ${WHAT} ${path} holds no labels. Add at least one.`);
  // A row that stands twice would be a flaw that one finding can never match.
  return uniqueBy(labels, (label) => JSON.stringify(label));
}

function labelsInTable(text: string, path: string): Label[] {
  const refusal = (problem: string) => invalidFile(WHAT, [problem]);
  const header = findHeader(text);
  if (!header) throw refusal(`${path}: no row names the columns, such as path,lines,check,label`);
  const { names, delimiter, line } = header;

  const labels: Label[] = [];
  let lastLine = line;
  const take = (cells: string[], { lines }: { lines: number }) => {
    lastLine = lines;
    if (cells.every((cell) => cell.trim() === '') || cells[0]?.startsWith('# ') || isHeader(cells)) return null;
    labels.push(labelOf(names.map((name, column) => [name, cells[column]])));
    return null;
  };
  try {
    parse(text, { delimiter, from_line: line + 1, relax_column_count: true, relax_quotes: true, on_record: take });
  } catch (error) {
    if (error instanceof LabelProblem) throw refusal(`${path}:${lastLine}: ${error.message}`);
    throw refusal(`${path}:${lastLine + 1}: ${messageOf(error)}`);
  }
  return labels;
}

function findHeader(text: string) {
  const readings = text
    .split('\n', MAX_HEADER_LINE)
    .flatMap((row, index) =>
      DELIMITERS.map((delimiter) => ({ names: row.split(delimiter), delimiter, line: index + 1 })),
    );
  return readings.find(({ names }) => isHeader(names));
}

function isHeader(cells: string[]): boolean {
  const fields = new Set(cells.flatMap((cell) => fieldNamed(cell) ?? []));
  return fields.has('path') && fields.size > 1;
}
