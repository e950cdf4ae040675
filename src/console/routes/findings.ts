import { Hono } from 'hono';
import { z } from 'zod';
import { dismiss, listDismissals } from '../../client/control/remember.ts';
import { showCall } from '../../client/inspect/calls.ts';
import { explain, pick } from '../../client/inspect/explain.ts';
import type { Viewer } from '../../client/inspect/viewer.ts';
import { findingStates } from '../../contracts/browsing.ts';
import { UsageError } from '../../contracts/errors.ts';
import { Severity } from '../../contracts/findings.ts';
import { browseFindings } from '../../reports/browse.ts';
import { quotesOf } from '../../reports/details.ts';
import { checkLabel } from '../../reports/wording.ts';
import type { FindingList, FindingView } from '../api.ts';
import { bodyOf, Offset, queryOf, small, Text } from '../input.ts';
import type { Viewers } from '../viewers.ts';

const Filter = {
  severity: Severity.optional(),
  standing: z.enum(findingStates).optional(),
  check: Text.optional(),
  text: Text.optional(),
  offset: Offset,
};

/** Findings, and the chain from each down to its calls. */
export function findingRoutes(viewers: Viewers): Hono {
  return new Hono()
    .get('/runs/:run/findings', async (context) => {
      const viewer = await viewers.get(context.req.param('run'));
      const page = browseFindings(await viewer.report(), { ...queryOf(context, Filter), limit: 50 });
      const dismissed = new Set((await dismissalsOf(viewer)).map(({ entry }) => entry.id));
      const items = page.items.map((line) => ({ ...line, isDismissed: dismissed.has(line.id) }));
      return context.json({ ...page, items } satisfies FindingList);
    })
    .get('/runs/:run/findings/:id', async (context) =>
      context.json(await viewFinding(await viewers.get(context.req.param('run')), context.req.param('id'))),
    )
    .post('/runs/:run/findings/:id/dismiss', small, async (context) => {
      const { reason } = await bodyOf(context, { reason: z.string() });
      return context.json(await dismiss(await viewers.get(context.req.param('run')), context.req.param('id'), reason));
    })
    .get('/runs/:run/explanation', async (context) =>
      context.json(await explain(await viewers.get(context.req.param('run')), queryOf(context, { id: Text }).id)),
    )
    .get('/runs/:run/calls/:id', async (context) =>
      context.json(await showCall(await viewers.get(context.req.param('run')), context.req.param('id'))),
    );
}

async function viewFinding(viewer: Viewer, id: string): Promise<FindingView> {
  const report = await viewer.report();
  const finding = pick([...report.findings, ...report.dropped], id, 'finding', report.run);
  const quotes = quotesOf(finding);
  const passages = await viewer.passages([...quotes, ...(finding.verdict?.evidence ?? [])]);
  return {
    finding,
    check: checkLabel(report, finding),
    passages: passages.slice(0, quotes.length),
    verdictPassages: passages.slice(quotes.length),
    dismissal: (await dismissalsOf(viewer)).find(
      ({ entry }) => entry.id === finding.id || finding.mergedIds?.includes(entry.id),
    ),
  };
}

/** A broken file must not hide the findings. The next dismissal says what is wrong with it. */
function dismissalsOf(viewer: Viewer) {
  return listDismissals(viewer).catch((error) => {
    if (error instanceof UsageError) return [];
    throw error;
  });
}
