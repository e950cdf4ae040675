import { spentAtLaunch } from '../contracts/manifest.ts';
import { NOTHING, type Position, plus, type RunState, type RunStatus } from '../contracts/protocol.ts';
import { unusedOf } from '../models/bill.ts';
import { compileReport, totalsOf } from '../record/report.ts';
import { putJsonArtifact } from '../store/artifacts.ts';
import type { ActivityContext } from './define.ts';
import type { Dependencies } from './open-runs.ts';
import type { Publisher } from './publisher.ts';

export function stateActivities({ observers }: Dependencies, publisher: Publisher) {
  return {
    publish: ({ manifest }: ActivityContext, state: RunState) => publisher.publish(manifest, state),
    async countSpending({ reader, manifest }: ActivityContext, position: Position) {
      const { ledger } = await reader.read(position);
      const bills = ledger.flatMap(({ bill }) => bill ?? []);
      const spent = bills.map(({ charged }) => charged).reduce(plus, spentAtLaunch(manifest));
      return { ...spent, unused: bills.map(unusedOf).reduce(plus, NOTHING) };
    },
    /** Stores the final report, so that it reads the same in every later version. */
    async conclude({ kind, manifest, reader, store, workspace }: ActivityContext, state: RunState): Promise<RunStatus> {
      const report = await compileReport(kind, reader, state);
      await workspace.clear();
      const { status, findings } = report;
      const final = {
        ...state,
        status,
        findings: findings.length,
        totals: totalsOf(report),
        report: await putJsonArtifact(store, report),
      };
      await publisher.publish(manifest, final, kind.wording.outcome(report));
      for (const observer of observers) observer.runEnded(manifest, state.epoch, status);
      return status;
    },
  };
}
