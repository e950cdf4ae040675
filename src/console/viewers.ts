import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Viewer } from '../client/inspect/viewer.ts';
import type { Session } from '../client/session.ts';
import { UsageError } from '../contracts/errors.ts';
import type { Manifest } from '../contracts/manifest.ts';
import { memberRun } from '../contracts/protocol/run-state.ts';
import { readBundle } from '../record/open.ts';
import { findRun } from '../record/runs.ts';
import { BUNDLE_PREFIX } from './api.ts';

/** The runs and bundles that the page has open. */
export class Viewers {
  /** By nonce, since an id can be given again after `muster gc`. */
  private readonly runs = new LRUCache<string, Viewer>({ max: 6 });
  private readonly bundles = new LRUCache<string, Viewer>({ max: 3 });

  constructor(private readonly session: Session) {}

  /** A name is never taken for a path: the page reads no file but those that it uploads. */
  async get(name: string): Promise<Viewer> {
    if (!name.startsWith(BUNDLE_PREFIX)) return this.stored(name);
    const [root = '', ...repository] = name.split('.');
    const bundle = this.bundles.get(root);
    if (!bundle) throw new UsageError('This bundle is no longer open. Open its file again, under Runs.');
    if (repository.length === 0) return bundle;
    return this.open(
      bundle.session,
      await findRun(bundle.session, memberRun(bundle.manifest.run, repository.join('.'))),
    );
  }

  /** For whatever changes a run. */
  async stored(name: string): Promise<Viewer> {
    if (name.startsWith(BUNDLE_PREFIX)) throw new UsageError('A bundle can only be read. Act on the run itself.');
    return this.open(this.session, await findRun(this.session, name));
  }

  /** The run that an id belongs to, its name, and the id as it has it. They differ from those given only in a campaign. */
  async ownerOf(name: string, id: string): Promise<{ viewer: Viewer; name: string; id: string }> {
    const viewer = await this.get(name);
    const [repository = '', ...rest] = id.split('/');
    if (!viewer.manifest.members?.includes(repository)) return { viewer, name, id };
    const member = memberRun(name, repository);
    return { viewer: await this.get(member), name: member, id: rest.join('/') };
  }

  /** Returns the name under which it can be read. */
  async addBundle(bytes: Buffer): Promise<string> {
    const { store, manifest } = await readBundle(bytes, 'The file');
    const name = BUNDLE_PREFIX + randomBytes(6).toString('hex');
    this.bundles.set(name, new Viewer(this.session.over(store), manifest));
    return name;
  }

  private open(session: Session, manifest: Manifest): Viewer {
    const known = this.runs.get(manifest.nonce);
    const viewer = known?.session === session ? known : new Viewer(session, manifest);
    this.runs.set(manifest.nonce, viewer);
    return viewer;
  }
}
