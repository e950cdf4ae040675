import { spentAtLaunch } from '../contracts/manifest.ts';
import { NOTHING, type Position, plus, type RunState, type RunStatus } from '../contracts/protocol.ts';
import { compileReport } from '../record/report.ts';
import { putJsonArtifact } from '../store/artifacts.ts';
import type { ActivityContext } from './define.ts';
import type { Dependencies } from './open-runs.ts';
import type { Publisher } from './publisher.ts';

export function stateActivities({ observers }: Dependencies, publisher: Publisher) {
  return {
    publish: ({ manifest }: ActivityContext, state: RunState) => publisher.publish(manifest, state),
    async countSpending({ reader, manifest }: ActivityContext, position: Position) {
      const { ledger } = await reader.read(position);
      return ledger.map(({ bill }) => bill?.charged ?? NOTHING).reduce(plus, spentAtLaunch(manifest));
    },
    /** Stores the final report, so that it reads the same in every later version. */
    async conclude({ kind, manifest, reader, store, workspace }: ActivityContext, state: RunState): Promise<RunStatus> {
      const report = await compileReport(kind, reader, state);
      await workspace.clear();
      const { status, findings } = report;
      const final = { ...state, status, findings: findings.length, report: await putJsonArtifact(store, report) };
      await publisher.publish(manifest, final, kind.wording.outcome(report));
      for (const observer of observers) observer.runEnded(manifest, state.epoch, status);
      return status;
    },
  };
}
