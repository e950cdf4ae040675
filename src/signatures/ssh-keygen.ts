// All of the cryptography is OpenSSH's.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { SIGNATURE_NAMESPACE } from '../contracts/approvers.ts';
import { hasCode, UsageError } from '../contracts/errors.ts';

const VERIFY_MS = 30_000;
/** A person may have to type a passphrase, and to touch a key for each signature. */
const SIGN_MS = { first: 300_000, each: 10_000 };
const [BEGIN, END] = ['-----BEGIN SSH SIGNATURE-----', '-----END SSH SIGNATURE-----'];
const NEEDS_OPENSSH =
  'Signed decisions need ssh-keygen, of OpenSSH 8.2 or later, on the PATH. Install it, as with `sudo apt-get install openssh-client`.';

interface Caller {
  env: NodeJS.ProcessEnv;
  notify?(line: string): void;
}

/** Signs all in one go, so a passphrase is asked for once. `keyFile` is a private key, or a public one that an agent has. */
export function signAll(messages: string[], keyFile: string, { env, notify }: Caller): Promise<string[]> {
  return inTempFolder(async (folder) => {
    const names = messages.map((_, index) => String(index));
    for (const [index, message] of messages.entries()) await writeFile(join(folder, String(index)), message);
    const args = ['-q', '-Y', 'sign', '-n', SIGNATURE_NAMESPACE, '-f', resolve(keyFile), ...names];
    const timeoutMs = SIGN_MS.first + SIGN_MS.each * messages.length;
    const onStderr = (text: string) => /user presence/i.test(text) && notify?.(text.trim());
    const { isDone, stderr } = await sshKeygen(args, { folder, env, timeoutMs, onStderr });
    if (!isDone) {
      const cause = stderr.trim().split(/\r?\n/).slice(-2).join('. ').replace(/\.$/, '') || 'it was stopped';
      throw new UsageError(
        `ssh-keygen could not sign with ${keyFile}: ${cause}. Name a private key, or the .pub file of one that your agent holds.`,
      );
    }
    const signatures: string[] = [];
    for (const name of names) signatures.push(await readFile(join(folder, `${name}.sig`), 'utf8'));
    return signatures;
  });
}

/** The fingerprint of the key that signed exactly this message, whosever it is. Undefined if none did. */
export function signerOf(message: string, signature: string, { env }: Caller): Promise<string | undefined> {
  return inTempFolder(async (folder) => {
    // A signature may have lost its line breaks on the way.
    const body = signature.replace(BEGIN, '').replace(END, '').replace(/\s/g, '');
    await writeFile(join(folder, 'signature'), `${BEGIN}\n${body}\n${END}\n`);
    const args = ['-Y', 'check-novalidate', '-n', SIGNATURE_NAMESPACE, '-s', 'signature'];
    const { isDone, stdout } = await sshKeygen(args, { folder, env, timeoutMs: VERIFY_MS, input: message });
    return isDone ? /^Good .* key (SHA256:\S+)/m.exec(stdout)?.[1] : undefined;
  });
}

interface Call {
  folder: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  /** Without it, ssh-keygen gets the terminal, to ask for a passphrase. */
  input?: string;
  onStderr?(text: string): void;
}

async function sshKeygen(args: string[], { folder, env, timeoutMs, input, onStderr }: Call) {
  const stdin = input === undefined && process.stdin.isTTY ? 'inherit' : 'pipe';
  const child = spawn('ssh-keygen', args, { cwd: folder, env, stdio: [stdin, 'pipe', 'pipe'], windowsHide: true });
  const timer = setTimeout(() => child.kill(), timeoutMs);
  let [stdout, stderr] = ['', ''];
  child.stdout?.on('data', (chunk) => {
    stdout += chunk;
  });
  child.stderr?.on('data', (chunk) => {
    stderr += chunk;
    onStderr?.(String(chunk));
  });
  // It reads nothing if the signature is malformed, and its status tells.
  child.stdin?.on('error', () => {}).end(input);
  try {
    const [code] = await once(child, 'close');
    if (/^usage: ssh-keygen/m.test(stderr)) throw new UsageError(NEEDS_OPENSSH);
    if (code === null && input !== undefined) throw new Error('ssh-keygen was stopped before it could verify.');
    return { isDone: code === 0, stdout, stderr };
  } catch (error) {
    throw hasCode(error, 'ENOENT') ? new UsageError(NEEDS_OPENSSH) : error;
  } finally {
    clearTimeout(timer);
  }
}

async function inTempFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'muster-signature-'));
  return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
}
