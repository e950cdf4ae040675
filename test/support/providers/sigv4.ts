// Verifies AWS Signature Version 4, for a request without a query.

import { createHash, createHmac } from 'node:crypto';
import { Refusal } from './refusal.ts';

const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=([^/]+)\/([^,]+), ?SignedHeaders=([^,]+), ?Signature=([\da-f]{64})$/;
const MAX_SKEW_MS = 5 * 60_000;

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const hmac = (key, text) => createHmac('sha256', key).update(text).digest();

function badSignatureIf(condition, message) {
  if (condition) throw new Refusal('auth', message, { exception: 'InvalidSignatureException' });
}

export function checkSignature({ method, path, headers, bytes }, credentials, service) {
  const [, keyId, scope, signed, signature] = AUTHORIZATION.exec(headers.authorization ?? '') ?? [];
  if (keyId !== credentials.accessKeyId || headers['x-amz-security-token'] !== credentials.sessionToken)
    throw new Refusal('auth');

  const time = headers['x-amz-date'] ?? '';
  const signedAtMs = Date.parse(time.replace(/^(\d{4})(\d\d)(\d\dT\d\d)(\d\d)/, '$1-$2-$3:$4:'));
  badSignatureIf(!(Math.abs(Date.now() - signedAtMs) <= MAX_SKEW_MS), `Signature expired: ${time}`);
  const steps = [time.slice(0, 8), credentials.region ?? scope.split('/')[1], service, 'aws4_request'];
  badSignatureIf(scope !== steps.join('/'), `Credential should be scoped to ${steps.join('/')}.`);
  const names = signed.split(';').sort();
  badSignatureIf(!names.includes('host'), "'Host' must be a 'SignedHeader' in the AWS Authorization.");

  const canonical = [
    method,
    // The path as sent is encoded once more, so the colon of a model's id is signed as %253A.
    path.replace(/[^\w.~/-]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`),
    '',
    ...names.map((name) => `${name}:${String(headers[name]).trim().replace(/\s+/g, ' ')}`),
    '',
    names.join(';'),
    sha256(bytes),
  ].join('\n');
  const key = steps.reduce(hmac, `AWS4${credentials.secretAccessKey}`);
  badSignatureIf(
    signature !== hmac(key, ['AWS4-HMAC-SHA256', time, scope, sha256(canonical)].join('\n')).toString('hex'),
    'The request signature we calculated does not match the signature you provided.',
  );
}
