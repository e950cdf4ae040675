import { useEffect, useRef, useState } from 'preact/hooks';
import type { RunDetail } from '../../contracts/browsing.ts';
import { messageOf } from '../../contracts/errors.ts';
import { pathOf, type Query } from './route.ts';

export type Connection = 'up' | 'down' | 'refused';

export interface Loaded<T> {
  data?: T;
  error?: string;
  /** Set while `data` is still that of the query before. */
  isStale?: boolean;
}

export const token = new URLSearchParams(location.search).get('token') ?? '';

const RETRY_MS = 2000;
/** A server that is frozen, or behind a dead tunnel, never refuses. */
const SILENCE_MS = 60_000;
const news = new EventTarget();

class Unreachable extends Error {}

/**
 * Loads, and again after a failure, after each `reloadAll` and every `everyMs`. What it has stays on screen while only
 * the query changes.
 */
export function useLoaded<T>(parts: string[], query: Query = {}, everyMs?: number): Loaded<T> {
  const [subject, path] = [pathOf(parts), pathOf(parts, query)];
  const [loaded, setLoaded] = useState<Loaded<T> & { subject: string; path: string }>();
  const reloads = useReloads();
  useEffect(() => {
    const leaving = new AbortController();
    let timer: number | undefined;
    async function load(): Promise<void> {
      let waitMs = everyMs;
      try {
        const data = await call<T>(path, {
          signal: AbortSignal.any([leaving.signal, AbortSignal.timeout(SILENCE_MS)]),
        });
        if (!leaving.signal.aborted) setLoaded({ subject, path, data });
      } catch (error) {
        waitMs = RETRY_MS;
        if (!(error instanceof Unreachable || leaving.signal.aborted)) {
          setLoaded((last) => ({ ...(last?.subject === subject && last), subject, path, error: messageOf(error) }));
        }
      }
      if (waitMs && !leaving.signal.aborted) timer = window.setTimeout(load, document.hidden ? waitMs * 10 : waitMs);
    }
    void load();
    return () => {
      leaving.abort();
      clearTimeout(timer);
    };
  }, [subject, path, everyMs, reloads]);
  return loaded?.subject === subject ? { ...loaded, isStale: loaded.path !== path } : {};
}

/** A run's head, kept current. Whenever the run comes to rest or changes there, all else on the page is loaded again. */
export function useRun(name: string): Loaded<RunDetail> {
  const detail = useLoaded<RunDetail>(['runs', name], {}, 1000);
  const { status, revision } = detail.data ?? {};
  const version = status === 'running' ? status : status && `${status} ${revision}`;
  const seen = useRef(version);
  useEffect(() => {
    if (seen.current && seen.current !== version) reloadAll();
    seen.current = version;
  }, [version]);
  return detail;
}

function reloadAll(): void {
  news.dispatchEvent(new Event('reload'));
}

export async function post<T>(parts: string[], body: object = {}): Promise<T> {
  const request = { method: 'POST', body: body instanceof Blob ? body : JSON.stringify(body) };
  return call<T>(pathOf(parts), request).finally(reloadAll);
}

/** For a button or a form: whether its work is under way, and how that failed. */
export function useRequest() {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  function run(work: () => Promise<unknown>): void {
    setState({ isBusy: true });
    work().then(
      () => setState({ isBusy: false }),
      (error) => setState({ isBusy: false, error: messageOf(error) }),
    );
  }
  return { ...state, run };
}

export function useConnection(): Connection {
  const [connection, setConnection] = useState<Connection>('up');
  useEffect(() => {
    for (const name of ['up', 'down', 'refused'] as const) news.addEventListener(name, () => setConnection(name));
  }, []);
  return connection;
}

function useReloads(): number {
  const [reloads, setReloads] = useState(0);
  useEffect(() => {
    const count = () => setReloads((before) => before + 1);
    news.addEventListener('reload', count);
    return () => news.removeEventListener('reload', count);
  }, []);
  return reloads;
}

async function call<T>(path: string, request: RequestInit): Promise<T> {
  const tell = (connection: Connection) => news.dispatchEvent(new Event(connection));
  const response = await fetch(`/api${path}`, { ...request, headers: { authorization: `Bearer ${token}` } }).catch(
    (error) => {
      if (error.name === 'AbortError') throw error;
      tell('down');
      throw new Unreachable('The console did not answer, so this may or may not have happened. Check once it is back.');
    },
  );
  tell(response.status === 401 ? 'refused' : 'up');
  const answer = await response.json();
  if (!response.ok) throw new (response.status === 401 ? Unreachable : Error)(answer.error);
  return answer;
}
