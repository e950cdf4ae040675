import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { progressLine, renderProgress } from '../../src/terminal/progress.ts';
import { cleanReport, finding, fullReport, reportSaying } from '../reports/samples.ts';
import { renderTerminal } from '../support/formats.ts';

const plain = { color: false, width: 80 };
const widest = (text) => Math.max(...text.split('\n').map((line) => stringWidth(line)));

describe('a report', () => {
  test('reads as the committed example, with or without colour', async () => {
    const text = renderTerminal(fullReport(), plain);
    await expect(text).toMatchFileSnapshot('expected/terminal.txt');
    expect(stripVTControlCharacters(renderTerminal(fullReport(), { ...plain, color: true }))).toBe(text);
  });

  test('is green only when a model read everything and found nothing', () => {
    const isGreen = (change) => renderTerminal(cleanReport(change), { ...plain, color: true }).includes('\x1b[32m');
    expect([{}, { mode: 'rules' }, { status: 'paused' }].map(isGreen)).toEqual([true, false, false]);
  });

  test('with a limit keeps the most severe findings and says how to see the rest', () => {
    const findings = Array.from({ length: 5000 }, (_, index) => finding({ id: `F-${index}`, severity: 'low' }));
    findings.push(finding({ id: 'F-worst', severity: 'critical' }));
    const files = findings.map(({ id }) => ({ path: id, status: 'pending', reason: 'not reached yet' }));
    const text = renderTerminal(cleanReport({ findings, coverage: { files } }), { ...plain, limit: 2 });
    expect(text.match(/F-\w+(?= ·)/g)).toEqual(['F-worst', 'F-0']);
    expect(text).toContain('4,999 more findings. See all with: muster report audit-7k2m');
    expect(text).toContain('… 4,993 more.');
  });

  test('shows the quote, not the start, of a very long line', () => {
    const evidence = [
      { path: 'a.js', startLine: 1, endLine: 1, quote: 'eval(x)', excerpt: `${'a;'.repeat(1500)}eval(x)` },
    ];
    expect(renderTerminal(cleanReport({ findings: [finding({ evidence })] }), plain)).toContain('1 │ eval(x)');
  });

  test('fits any width, and no text of its can act on the terminal', () => {
    const piece = fc.constantFrom('\x1b[2J', '\x9b', '\r', '\n', '\t', '\u202e', '漢字', '😀', ' ', 'w'.repeat(45));
    const texts = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
    const property = fc.property(texts, fc.integer({ min: 20, max: 130 }), (text, width) => {
      const shown = renderTerminal(reportSaying(text), { color: false, width });
      expect(shown.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(widest(shown)).toBeLessThanOrEqual(width);
    });
    fc.assert(property, { seed: 1, numRuns: 15 });
  });
});

describe('progress', () => {
  const active = ['src/a.js', 'src/\x1b[2Jb.js', 'src/c.js', 'src/d.js'];
  const progress = { phase: 'audit', total: 40, done: 10, failed: 1, active, findings: 3, tokens: 45_200 };
  const options = { ...plain, elapsedMs: 30_000, budgetTokens: 200_000 };

  test('shows where the run is and how long is left', () => {
    expect(renderProgress(progress, { ...options, width: 100 }).split('\n')).toEqual([
      `⠋ Audit ${'━'.repeat(7)}${'─'.repeat(23)} 10/40`,
      '  1 failed · 4 active · 3 findings · 45.2k of 200k tokens · 30s, about 1m 30s left',
      '  › src/a.js',
      '  › src/\\x1b[2Jb.js',
      '  › src/c.js',
    ]);
  });

  test('names a delay instead of guessing the time left, however narrow the terminal', () => {
    const text = renderProgress({ ...progress, delay: 'Rate limited' }, { ...options, width: 20, color: true });
    expect(text).toContain('Rate limited');
    expect(text).not.toContain('left');
    expect(widest(text)).toBeLessThanOrEqual(20);
  });

  test('is one line in a log', () => {
    expect(progressLine({ ...progress, delay: 'wait\n5s' })).toBe(
      'audit: 10/40, 1 failed, 4 active, 3 findings, 45.2k tokens (wait\\n5s)',
    );
    const idle = { phase: 'plan', total: 0, done: 0, failed: 0, active: [], findings: 0, tokens: 0 };
    expect(progressLine(idle)).toBe('plan');
    expect(renderProgress(idle, { ...plain, elapsedMs: 0 })).toBe('⠋ Plan\n  0s');
  });
});
