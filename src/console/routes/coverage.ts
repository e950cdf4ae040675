import { Hono } from 'hono';
import { z } from 'zod';
import type { Viewer } from '../../client/inspect/viewer.ts';
import { countBy } from '../../contracts/collections.ts';
import { FileStatus } from '../../contracts/report.ts';
import { browseFiles, filesIn, MAX_REGIONS, mapCoverage, pageOf, regionOf, searchFor } from '../../reports/browse.ts';
import { entryPointsOf, surveyIntroduction } from '../../reports/details.ts';
import type { CoverageView, SurveyView } from '../api.ts';
import { Offset, queryOf, Text } from '../input.ts';
import type { Viewers } from '../viewers.ts';

const Filter = { status: FileStatus.optional(), text: Text.optional(), offset: Offset };

/** What was looked at: by folder, and by entry point. */
export function coverageRoutes(viewers: Viewers): Hono {
  return new Hono()
    .get('/runs/:run/coverage', async (context) => {
      const filter = queryOf(context, { ...Filter, folder: Text.default(''), flat: z.stringbool().optional() });
      const report = await (await viewers.get(context.req.param('run'))).report();
      return context.json({
        whole: regionOf(filter.folder, filesIn(report, filter), !filter.flat),
        regions: pageOf(filter.flat ? [] : mapCoverage(report, filter.folder), { limit: MAX_REGIONS }),
        files: browseFiles(report, { ...filter, limit: 50 }),
      } satisfies CoverageView);
    })
    .get('/runs/:run/survey', async (context) =>
      context.json(await viewSurvey(await viewers.get(context.req.param('run')), queryOf(context, Filter))),
    );
}

async function viewSurvey(viewer: Viewer, filter: z.infer<z.ZodObject<typeof Filter>>): Promise<SurveyView> {
  const report = await viewer.report();
  const { survey, findings } = report;
  const matches = searchFor(filter.text);
  const all = entryPointsOf(report);
  const wanted = all.filter(
    ({ name, path, status }) => status === (filter.status ?? status) && matches(`${name} ${path}`),
  );
  const page = pageOf(wanted, { ...filter, limit: 25 });
  const citing = (path: string) => findings.filter(({ evidence }) => evidence.some((cited) => cited.path === path));
  const passages = await viewer.passages(survey?.facts.flatMap(({ evidence }) => evidence) ?? []);
  return {
    introduction: survey && surveyIntroduction(survey),
    facts: survey?.facts.map(({ fact, evidence }) => ({ fact, passages: passages.splice(0, evidence.length) })) ?? [],
    counts: countBy(all, ({ status }) => status),
    entryPoints: { ...page, items: page.items.map((each) => ({ ...each, findings: citing(each.path).length })) },
  };
}
