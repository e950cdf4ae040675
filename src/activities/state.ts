import type { Position, RunState, RunStatus } from '../contracts/protocol/run-state.ts';
import { spendingOf } from '../record/ledger.ts';
import { compileReport, totalsOf } from '../record/report.ts';
import { describeNews } from '../reports/announcement.ts';
import { putLongJsonArtifact } from '../store/artifacts.ts';
import type { ActivityContext } from './define.ts';
import type { Dependencies } from './open-runs.ts';
import type { Publisher } from './publisher.ts';

export function stateActivities({ observers }: Dependencies, publisher: Publisher) {
  return {
    publish: ({ manifest }: ActivityContext, state: RunState) => publisher.publish(manifest, state),
    async countSpending({ reader }: ActivityContext, position: Position) {
      const { spent, unused } = spendingOf(await reader.read(position));
      return { ...spent, unused };
    },
    /** Stores the final report, so that it reads the same in every later version. */
    async conclude(context: ActivityContext, state: RunState): Promise<RunStatus> {
      const { kind, manifest, reader, store, workspace, atWork } = context;
      await atWork.stop();
      const report = await compileReport(kind, reader, state);
      await workspace.clear();
      const { status, findings } = report;
      const final = {
        ...state,
        status,
        findings: findings.length,
        totals: totalsOf(report),
        report: await putLongJsonArtifact(store, report),
      };
      await publisher.publish(manifest, final, manifest.schedule ? describeNews(report) : kind.wording.outcome(report));
      for (const observer of observers) observer.runEnded(manifest, state.epoch, status);
      return status;
    },
  };
}
