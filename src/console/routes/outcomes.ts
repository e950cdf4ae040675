import { Hono } from 'hono';
import { viewPlan, viewProof } from '../../client/inspect/workings.ts';
import { pageOf } from '../../reports/browse.ts';
import { outcomeLists } from '../../reports/outcomes.ts';
import type { OutcomePage } from '../api.ts';
import { boardOf } from '../board.ts';
import { Offset, queryOf, Text } from '../input.ts';
import type { Viewers } from '../viewers.ts';

/** What became of a run's units, fixes, alerts, repositories and pull requests. */
export function outcomeRoutes(viewers: Viewers): Hono {
  return new Hono()
    .get('/runs/:run/outcomes', async (context) => {
      const { list, offset } = queryOf(context, { list: Text, offset: Offset });
      const lists = outcomeLists(await (await viewers.get(context.req.param('run'))).report());
      const { outcomes = [] } = lists.find(({ title }) => title === list) ?? {};
      return context.json(pageOf(outcomes, { offset, limit: 20 }) satisfies OutcomePage);
    })
    .get('/runs/:run/plan', async (context) => {
      const { offset } = queryOf(context, { offset: Offset });
      return context.json(await viewPlan(await viewers.get(context.req.param('run')), { offset, limit: 50 }));
    })
    .get('/runs/:run/fixes', async (context) => {
      const { fixes = [] } = await (await viewers.get(context.req.param('run'))).report();
      return context.json(pageOf(fixes, { ...queryOf(context, { offset: Offset }), limit: 50 }));
    })
    .get('/runs/:run/fixes/:id', async (context) =>
      context.json(await viewProof(await viewers.get(context.req.param('run')), context.req.param('id'))),
    )
    .get('/runs/:run/board', async (context) => {
      const { text } = queryOf(context, { text: Text.optional() });
      return context.json(await boardOf(await viewers.get(context.req.param('run')), text));
    });
}
