import { counted } from '../../contracts/collections.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import { HOST_LOST, signals } from '../../contracts/protocol/messages.ts';
import type { Moment } from '../../contracts/replay.ts';
import type { History } from '../../runtime/replay.ts';
import { type HistoryEvent, jsonOf } from './histories.ts';

/** The agents of each batch in a few words, by its reference. A bare history comes without them. */
export type Batches = ReadonlyMap<string, string[]>;

type EventText = [kind: Moment['kind'], text: string];

interface Activity {
  name: string;
  args: Record<string, unknown>[];
  summary: string;
}

const EFFECTS: Record<string, string> = { performAction: 'carried out', undoAction: 'undo of' };

/** What the histories of a run say happened, in order. */
export function timelineOf(histories: readonly History[], batches: Batches): Moment[] {
  const reader = new EventReader(batches);
  return histories
    .flatMap(({ events }) => events ?? [])
    .flatMap((event) => reader.read(event).map(([kind, text]) => ({ at: timeOf(event), kind, text })));
}

class EventReader {
  /** By the id of the event that scheduled each. */
  private readonly activities = new Map<string, Activity>();
  /** What was last published about the phase, the run and each action, so that only changes are told. */
  private readonly known = new Map<string, string>([['status', 'running']]);

  private isCancelled = false;

  constructor(private readonly batches: Batches) {}

  read(event: HistoryEvent): EventText[] {
    const {
      workflowExecutionSignaledEventAttributes: signal,
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskCompletedEventAttributes: completed,
    } = event;
    const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const activity = this.activities.get(String((completed ?? failed)?.scheduledEventId));
    if (event.workflowExecutionStartedEventAttributes) this.isCancelled = false;
    if (event.workflowExecutionCancelRequestedEventAttributes) this.isCancelled = true;
    if (signal) return signalled(signal.signalName ?? '', fieldsOf(jsonOf(signal.input?.payloads?.[0])));
    if (completed && activity) return this.completed(activity, jsonOf(completed.result?.payloads?.[0]));
    if (failed && activity) {
      const { message, applicationFailureInfo, timeoutFailureInfo } = failed.failure ?? {};
      const isLost = timeoutFailureInfo || applicationFailureInfo?.type === HOST_LOST;
      if (isLost && this.isCancelled) return [['step', `${this.nameOf(activity)}: stopped, as the run was cancelled`]];
      return [['retry', `${this.nameOf(activity)}: ${isLost ? 'its host was lost' : message}`]];
    }
    if (!scheduled) return executionNews(event).map((text) => ['execution', text]);
    this.activities.set(String(event.eventId), {
      name: scheduled.activityType?.name ?? '',
      args: (scheduled.input?.payloads ?? []).map((payload) => fieldsOf(jsonOf(payload))),
      summary: String(jsonOf(event.userMetadata?.summary) ?? ''),
    });
    return [];
  }

  private completed(activity: Activity, result: unknown): EventText[] {
    const { name, args } = activity;
    const fields = fieldsOf(result);
    if (name === 'publish') return this.published(args[0] ?? {});
    if (name === 'conclude') return this.published({ ...args[0], status: result });
    if (name === 'runAgent') return fields.kind === 'carried' ? [] : [agentNews(this.nameOf(activity), fields)];
    if (name === 'checkSignature')
      return fields.by
        ? [['signal', `the signature to ${fields.decision} ${args[1]?.action} is that of ${fields.by}`]]
        : [];
    if (name in EFFECTS) {
      const { message } = fieldsOf(fields.receipt);
      const outcome = message ?? fields.reason ?? fields.undone ?? fields.refused ?? 'nothing to take back';
      return [['effect', `${EFFECTS[name]} ${args[1]?.id} (${args[1]?.kind}): ${outcome}`]];
    }
    if (saysNothing(result)) return [];
    const tasks = typeof fields.count === 'number' ? `: ${counted(fields.count, 'task')}` : '';
    return [['step', wordsOf(name) + tasks]];
  }

  private published({ phase, status, pause, actions, decisions }: Record<string, unknown>): EventText[] {
    const reason = status === 'paused' ? `: ${fieldsOf(pause).message}` : '';
    const news = (key: string, value: unknown, said: EventText): EventText[] => {
      if (this.known.get(key) === value) return [];
      this.known.set(key, String(value));
      return [said];
    };
    return [
      ...(status === 'running' || status === 'waiting' ? news('phase', phase, ['phase', String(phase)]) : []),
      ...recordsIn(actions).flatMap(({ id, status, title }) =>
        news(`action ${id}`, status, ['status', `${id} ${status}: ${title}`]),
      ),
      ...recordsIn(decisions)
        .filter(({ refused }) => refused)
        .flatMap(({ decision, action, by, at, refused }) =>
          news(`refusal ${at} ${by}`, refused, ['signal', `refused: ${decision} ${action}, by ${by}. ${refused}`]),
        ),
      ...news('status', status, ['status', `the run is ${status}${reason}`]),
    ];
  }

  private nameOf({ name, args, summary }: Activity): string {
    if (name !== 'runAgent') return wordsOf(name);
    return this.batches.get(String(args[0]?.tasks))?.[Number(args[0]?.index)] ?? summary;
  }
}

function saysNothing(result: unknown): boolean {
  if (Array.isArray(result)) return result.length === 0;
  return result == null || typeof result === 'boolean' || fieldsOf(result).count === 0;
}

function recordsIn(list: unknown): Record<string, unknown>[] {
  return Array.isArray(list) ? list.map(fieldsOf) : [];
}

function agentNews(name: string, { kind, failed, findings, failure, message }: Record<string, unknown>): EventText {
  if (kind === 'needs') return ['retry', `${name}: waits for more of the budget`];
  if (kind === 'setback') return ['retry', `${name}: ${failure}, ${message}`];
  if (failed) return ['status', `${name} failed`];
  return ['agent', `${name} done${findings ? `, ${counted(Number(findings), 'finding')}` : ''}`];
}

function signalled(name: string, { decision, action, by, note, run, status }: Record<string, unknown>): EventText[] {
  if (name === signals.look || name === signals.lend || name === signals.forward) return [];
  if (name === signals.rest) return [['step', `${run} is ${status}`]];
  if (name !== signals.decide) return [['signal', name]];
  return [['signal', `${decision} ${action}, by ${by || 'unnamed'}${note ? `: ${note}` : ''}`]];
}

function executionNews(event: HistoryEvent): string[] {
  const started = event.workflowExecutionStartedEventAttributes;
  if (started?.continuedExecutionRunId) return ['continued as new'];
  if (started)
    return [`${started.workflowType?.name} started, epoch ${fieldsOf(jsonOf(started.input?.payloads?.[0])).epoch}`];
  const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution;
  if (child) return [`${child.workflowId} started`];
  if (event.workflowExecutionCancelRequestedEventAttributes) return ['asked to cancel'];
  if (event.workflowExecutionTerminatedEventAttributes) return ['terminated'];
  const failure = event.workflowExecutionFailedEventAttributes?.failure;
  return failure ? [`failed: ${failure.message}`] : [];
}

function wordsOf(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

function timeOf({ eventTime }: HistoryEvent): string {
  const time = new Date(Number(eventTime?.seconds ?? 0) * 1000 + Number(eventTime?.nanos ?? 0) / 1e6);
  return time.toJSON() ?? '';
}
