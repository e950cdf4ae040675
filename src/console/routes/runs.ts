import { Hono } from 'hono';
import { z } from 'zod';
import { cancelNow, pauseNow, resumeInBackground } from '../../client/control/background.ts';
import type { Session } from '../../client/session.ts';
import { countBy } from '../../contracts/collections.ts';
import { FileStatus, type Report } from '../../contracts/report.ts';
import type { Wording } from '../../kinds/kind.ts';
import { limitOptions } from '../../launch/options.ts';
import { listRuns, rowOf } from '../../record/runs.ts';
import {
  browseFiles,
  findingLine,
  MAX_REGIONS,
  mapCoverage,
  outputOf,
  pageOf,
  regionOf,
  searchFor,
} from '../../reports/browse.ts';
import { bySeverity, describeScope, noticesOf, prioritiesOf, toneOf } from '../../reports/wording.ts';
import type { CoverageView, Outline } from '../api.ts';
import { atMost, bodyOf, Offset, queryOf, small, Text } from '../input.ts';
import type { Viewers } from '../viewers.ts';

const MAX_BUNDLE_MB = 256;
const MAX_LISTED = 20;

export function runRoutes(session: Session, viewers: Viewers): Hono {
  const manifestOf = async (run: string) => (await viewers.stored(run)).manifest;
  return new Hono()
    .get('/runs', async (context) => {
      const { text, offset } = queryOf(context, { text: Text.optional(), offset: Offset });
      const matches = searchFor(text);
      const runs = (await listRuns(session)).filter((it) =>
        matches([it.run, it.playbook, it.path, it.status].join(' ')),
      );
      return context.json(
        pageOf(
          runs.map((run) => rowOf(session, run)),
          { offset, limit: 25 },
        ),
      );
    })
    .post('/bundles', atMost(MAX_BUNDLE_MB), async (context) =>
      context.json({ run: await viewers.addBundle(Buffer.from(await context.req.arrayBuffer())) }),
    )
    .get('/runs/:run', async (context) => context.json(await (await viewers.get(context.req.param('run'))).detail()))
    .get('/runs/:run/outline', async (context) => {
      const viewer = await viewers.get(context.req.param('run'));
      return context.json(outlineOf(await viewer.report(), viewer.kind.wording));
    })
    .get('/runs/:run/agents', async (context) => {
      const shape = {
        phase: Text.optional(),
        text: Text.optional(),
        failed: z.stringbool().optional(),
        offset: Offset,
      };
      const viewer = await viewers.get(context.req.param('run'));
      return context.json(await viewer.agents({ ...queryOf(context, shape), limit: 40 }));
    })
    .get('/runs/:run/coverage', async (context) => {
      const shape = { folder: Text.default(''), status: FileStatus.optional(), text: Text.optional(), offset: Offset };
      const filter = queryOf(context, shape);
      const report = await (await viewers.get(context.req.param('run'))).report();
      const within = report.coverage.files.filter(({ path }) => path.startsWith(filter.folder));
      return context.json({
        whole: regionOf(filter.folder, within),
        regions: pageOf(mapCoverage(report, filter.folder), { limit: MAX_REGIONS }),
        files: browseFiles(report, { ...filter, limit: 50 }),
      } satisfies CoverageView);
    })
    .get('/runs/:run/replay', async (context) => {
      const viewer = await viewers.get(context.req.param('run'));
      return context.json(await viewer.frame(queryOf(context, { at: Offset }).at ?? 0));
    })
    .post('/runs/:run/pause', async (context) => {
      await pauseNow(session, await manifestOf(context.req.param('run')));
      return context.json({});
    })
    .post('/runs/:run/resume', small, async (context) => {
      const limits = await bodyOf(context, limitOptions);
      await resumeInBackground(session, await manifestOf(context.req.param('run')), limits);
      return context.json({});
    })
    .post('/runs/:run/cancel', async (context) => {
      await cancelNow(session, await manifestOf(context.req.param('run')));
      return context.json({});
    });
}

function outlineOf(report: Report, wording: Wording): Outline {
  const { status, summary, gaps, usage, findings, dropped, answer } = report;
  return {
    status,
    summary,
    gaps,
    usage,
    notices: noticesOf(report),
    outcome: wording.outcome(report),
    scope: `${describeScope(report)}${report.target.commit ? `, at ${report.target.commit.slice(0, 10)}` : ''}`,
    output: outputOf(report),
    answer: answer && { question: answer.question, claims: answer.claims },
    tone: toneOf(report),
    findings: findings.length,
    dropped: dropped.length,
    severities: bySeverity(findings).map(([severity, group]) => [severity, group.length]),
    checks: countBy([...findings, ...dropped], ({ check }) => check),
    priorities: prioritiesOf(report).slice(0, MAX_LISTED).map(findingLine),
    questions: report.openQuestions.slice(0, MAX_LISTED).map(({ question }) => question),
    coverage: regionOf('', report.coverage.files),
  };
}
