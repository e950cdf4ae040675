// Loaded ahead of Muster with --import. While the file CHAOS_STORE_FAULT exists, the store fails in the way it names.

import { existsSync, readFileSync } from 'node:fs';

const { prototype } = process.env.MUSTER_STORE.startsWith('s3:')
  ? (await import('../../dist/src/store/s3.js')).S3Store
  : (await import('../../dist/src/store/filesystem.js')).FilesystemStore;
const WRITES = ['create', 'put', 'link'];

function currentFault() {
  try {
    return existsSync(process.env.CHAOS_STORE_FAULT) ? readFileSync(process.env.CHAOS_STORE_FAULT, 'utf8') : '';
  } catch {
    return ''; // It has just ended.
  }
}

function failure(code) {
  return Object.assign(new Error(`${code}: an injected fault`), { code });
}

for (const method of [...WRITES, 'get', 'list', 'remove'].filter((name) => name in prototype)) {
  const real = prototype[method];
  prototype[method] = async function (...args) {
    const fault = currentFault();
    if (fault === 'down') throw failure('EIO');
    if (fault === 'full' && WRITES.includes(method)) throw failure('ENOSPC');
    const result = await real.apply(this, args);
    if (fault === 'unsure' && WRITES.includes(method)) throw failure('ETIMEDOUT');
    return result;
  };
}
