import { historyFromJSON } from '@temporalio/common/proto-utils';
import proto from '@temporalio/proto';
import { messageOf, UsageError } from '../../contracts/errors.ts';
import { parseJson } from '../../contracts/json.ts';
import { fieldsOf } from '../../contracts/protocol/fields.ts';
import type { History } from '../../runtime/replay.ts';
import { runKey } from '../../store/runs.ts';
import { DamagedError, type Store } from '../../store/store.ts';

export type HistoryEvent = proto.temporal.api.history.v1.IHistoryEvent;
type Payload = proto.temporal.api.common.v1.IPayload;

const { History: Codec } = proto.temporal.api.history.v1;

/** A run's archived executions, oldest first. */
export async function readHistories(store: Store, run: string): Promise<History[]> {
  const folder = runKey(run, 'histories');
  const read = async (name: string) => {
    const history = decode(await store.get(`${folder}/${name}`));
    if (history && runOf(history) === run && isUnbroken(history)) return history;
    throw new DamagedError(`History ${folder}/${name} in ${store.location} is damaged. Restore it from a backup.`);
  };
  return Promise.all((await store.list(folder)).map(read));
}

/** Takes what `temporal workflow show --output json` writes, or the web UI's download. */
export function parseHistory(json: unknown, name: string): { run: string; history: History } {
  const refuse = (why: string) =>
    new UsageError(`${name} ${why}. Name a run, a bundle, or the output of \`temporal workflow show --output json\`.`);
  let history: History;
  try {
    history = historyFromJSON(json);
  } catch (error) {
    throw refuse(`is not a workflow's history (${messageOf(error).slice(0, 200)})`);
  }
  const run = runOf(history);
  if (!run) throw refuse("is not the history of one of Muster's workflows");
  if (!isUnbroken(history)) throw refuse('has events missing or out of order');
  return { run, history };
}

/** The same history without what names a machine: its workers' identities, and the paths in stack traces. */
export function anonymous(bytes: Buffer): Buffer {
  const history = Codec.decode(bytes);
  scrub(history);
  return Buffer.from(Codec.encode(history).finish());
}

function scrub(node: unknown): void {
  if (typeof node !== 'object' || node === null || node instanceof Uint8Array) return;
  for (const [key, value] of Object.entries(node)) {
    if (key === 'identity' || key === 'stackTrace') Reflect.set(node, key, '');
    // A sticky queue is named after its worker.
    else if (key === 'taskQueue' && value?.normalName) Reflect.set(node, key, { name: value.normalName });
    else scrub(value);
  }
}

/** Undefined for a payload that is not JSON: anyone who can reach the server can send one. */
export function jsonOf(payload: Payload | null | undefined): unknown {
  return parseJson(Buffer.from(payload?.data ?? []).toString());
}

function decode(bytes: Buffer | undefined): History | undefined {
  try {
    return bytes && Codec.decode(bytes);
  } catch {
    return undefined;
  }
}

function runOf({ events }: History): string | undefined {
  const { run, nonce } = fieldsOf(jsonOf(events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0]));
  return typeof run === 'string' && typeof nonce === 'string' ? run : undefined;
}

function isUnbroken({ events }: History): boolean {
  return (events ?? []).every(({ eventId }, index) => Number(eventId) === index + 1);
}
