import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Socket } from 'node:net';
import { exitOf, type GitOptions, spawnGit } from './git.ts';

interface Request {
  resolve(bytes: Buffer): void;
  reject(error: unknown): void;
}

/** Reads objects through one `git cat-file --batch`, started on demand, with any number of requests in flight. */
export class BlobReader {
  private child: ChildProcessWithoutNullStreams | undefined;
  private ended = Promise.resolve();
  private readonly requests: Request[] = [];
  private header = '';
  /** The object being received, with room for the line feed that follows it. */
  private body: Buffer | undefined;
  private filled = 0;

  constructor(private readonly repository: GitOptions) {}

  read(id: string): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      this.child ??= this.start();
      if (this.requests.push({ resolve, reject }) === 1) this.holdProcess(true);
      this.child.stdin.write(`${id}\n`);
    });
  }

  /** Requests in flight are answered first. */
  async close(): Promise<void> {
    this.holdProcess(true);
    this.child?.stdin.end();
    await this.ended;
  }

  private start(): ChildProcessWithoutNullStreams {
    const child = spawnGit(['cat-file', '--batch'], this.repository);
    child.stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    child.stdin.on('error', () => {}); // The exit reports it.
    this.ended = exitOf(child, 'cat-file', this.repository).then(
      () => this.reset(new Error('The snapshot was closed.')),
      (error) => this.reset(error),
    );
    return child;
  }

  private receive(chunk: Buffer): void {
    for (let rest = chunk; rest.length > 0; ) {
      rest = rest.subarray(this.body ? this.receiveBody(rest, this.body) : this.receiveHeader(rest));
    }
    if (this.requests.length === 0 && !this.child?.stdin.writableEnded) this.holdProcess(false);
  }

  /** Returns the number of bytes used. */
  private receiveHeader(bytes: Buffer): number {
    const end = bytes.indexOf('\n');
    this.header += bytes.toString('latin1', 0, end < 0 ? undefined : end);
    if (end < 0) return bytes.length;
    const [id, , size] = this.header.split(' ');
    this.header = '';
    if (size) this.body = Buffer.allocUnsafe(Number(size) + 1);
    else
      this.requests
        .shift()
        ?.reject(new Error(`Git has no object ${id} in ${this.repository.gitDir ?? this.repository.cwd}.`));
    return end + 1;
  }

  private receiveBody(bytes: Buffer, body: Buffer): number {
    const used = bytes.copy(body, this.filled);
    this.filled += used;
    if (this.filled === body.length) {
      this.body = undefined;
      this.filled = 0;
      this.requests.shift()?.resolve(body.subarray(0, -1));
    }
    return used;
  }

  private reset(error: unknown): void {
    this.child = undefined;
    this.header = '';
    this.body = undefined;
    this.filled = 0;
    for (const request of this.requests.splice(0)) request.reject(error);
  }

  /** An idle reader must not keep Node alive. Git ends by itself when its input closes. */
  private holdProcess(held: boolean): void {
    if (!this.child) return;
    const pipes = this.child.stdio.filter((pipe) => pipe instanceof Socket);
    for (const handle of [this.child, ...pipes]) held ? handle.ref() : handle.unref();
  }
}
