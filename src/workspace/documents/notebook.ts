import { visit } from 'jsonc-parser';
import { splitLines } from '../text.ts';

export function isNotebook(path: string): boolean {
  return /\.ipynb$/i.test(path);
}

/**
 * A notebook's cells as a script, without their outputs. Each line keeps the number that it has in the JSON, where the
 * JSON has a line for it, so a finding points into the real file. Undefined if the text is no notebook.
 */
export function notebookScript(json: string): string | undefined {
  const cells = new Map<unknown, { type?: unknown; parts: [line: number, text: string][] }>();
  let isValid = true;
  visit(json, {
    onLiteralValue(value, _offset, _length, line, _column, pathOf) {
      const [top, index, key] = pathOf();
      if (top !== 'cells') return;
      const cell = cells.get(index) ?? { parts: [] };
      cells.set(index, cell);
      if (key === 'cell_type') cell.type = value;
      if (key === 'source' && typeof value === 'string') cell.parts.push([line, value]);
    },
    onError() {
      isValid = false;
    },
  });
  if (!isValid || cells.size === 0) return undefined;
  const lines: string[] = [];
  for (const { type, parts } of cells.values()) {
    for (const [index, [line, text]] of parts.entries()) {
      while (lines.length < line) lines.push(index === 0 && lines.length === line - 1 ? '# %%' : '');
      for (const each of splitLines(text)) lines.push(type === 'code' ? each : `# ${each}`);
    }
  }
  return lines.map((line) => `${line}\n`).join('');
}
