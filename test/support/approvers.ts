import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder, writeFiles } from './repository.ts';

/** A real key. `line` is that of its .pub file, and `sign` does what the manual says to do by hand. */
export function newKey(type = 'ed25519') {
  const file = join(tempFolder(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', type, '-N', '', '-C', 'me@my laptop', '-f', file]);
  return {
    file,
    line: readFileSync(`${file}.pub`, 'utf8').trim(),
    fingerprint: execFileSync('ssh-keygen', ['-l', '-f', file], { encoding: 'utf8' }).split(' ')[1],
    sign: (input, namespace = 'muster') =>
      execFileSync('ssh-keygen', ['-q', '-Y', 'sign', '-n', namespace, '-f', file], { input, encoding: 'utf8' }),
  };
}

export function configureApprovers(home, required, lines) {
  writeFiles(home, {
    'config.yaml': `approvers: { file: allowed_signers, required: ${required} }`,
    allowed_signers: lines.join('\n'),
  });
}

/** Written as in the manual, and not by Muster's own code. */
export function statement({ run, nonce, id, digest }, decision, ...more) {
  const lines = [`run ${run}`, `nonce ${nonce}`, `action ${id}`, `digest ${digest}`, `decision ${decision}`, ...more];
  return `${lines.join('\n')}\n`;
}
