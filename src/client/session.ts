import type { Config } from '../contracts/config.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { kinds } from '../kinds/index.ts';
import type { LaunchContext } from '../kinds/kind.ts';
import { loadConfig } from '../runtime/config.ts';
import { connectTemporal, type Temporal, usesCluster } from '../runtime/temporal/connect.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';

export interface SessionOptions {
  env?: NodeJS.ProcessEnv;
  /** Told what a person would want to know while they wait. */
  notify?: (line: string) => void;
}

/** The configuration and the store, and Temporal once something needs it. What only reads never starts a server. */
export class Session implements LaunchContext {
  readonly kinds: LaunchContext['kinds'] = kinds;

  private constructor(
    readonly config: Config,
    readonly store: Store,
    readonly env: NodeJS.ProcessEnv,
    readonly notify: (line: string) => void,
    private readonly link: { connecting?: Promise<Temporal> } = {},
  ) {}

  static async open({ env = process.env, notify = () => {} }: SessionOptions = {}): Promise<Session> {
    const config = await loadConfig(env);
    return new Session(config, await openStore(config.store), env, notify);
  }

  /** The same settings and connection over another store, such as an opened bundle. */
  over(store: Store): Session {
    return new Session(this.config, store, this.env, this.notify, this.link);
  }

  get home(): string {
    return this.config.home;
  }

  get server(): Manifest['server'] {
    return usesCluster(this.env) ? 'cluster' : 'embedded';
  }

  /** Refuses what belongs to the other server. `what` starts the message, as in "Run x was launched". */
  requireServer(server: Manifest['server'], what: string): void {
    if (server === this.server) return;
    const remedy = server === 'cluster' ? 'Set TEMPORAL_ADDRESS as it was then' : 'Unset the TEMPORAL_* variables';
    throw new UsageError(`${what} on another Temporal server. ${remedy}.`);
  }

  temporal(): Promise<Temporal> {
    if (!this.link.connecting) {
      this.link.connecting = connectTemporal(this.config, this);
      this.link.connecting.catch(() => {
        this.link.connecting = undefined;
      });
    }
    return this.link.connecting;
  }

  async close(): Promise<void> {
    const temporal = await this.link.connecting?.catch(() => undefined);
    this.link.connecting = undefined;
    await temporal?.close();
  }
}
