import { CancellationScope } from '@temporalio/workflow';
import { idempotencyKey } from '../contracts/protocol/actions.ts';
import { onHost } from './activities.ts';
import { definePhases } from './define.ts';

/** Takes a run's effects back, the latest first. A refusal stops it, since the earlier effects carry the later ones. */
export const undo = definePhases((run) =>
  run.step('undo', () =>
    CancellationScope.nonCancellable(async () => {
      for (const action of run.state.actions.filter(({ status }) => status === 'done').reverse()) {
        const result = await onHost(run.state).undoAction(run.position, action, idempotencyKey(run.state, action));
        if (!result) continue;
        action.undoRefused = 'refused' in result ? result.refused : undefined;
        if ('refused' in result) return;
        Object.assign(action, { status: 'undone', outcome: result.undone });
        await run.publish();
      }
    }),
  ),
);
