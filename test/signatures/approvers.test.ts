import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadApprovers } from '../../src/signatures/approvers.ts';
import { verify } from '../../src/signatures/statement.ts';
import { newKey, statement } from '../support/approvers.ts';
import { tempFolder } from '../support/repository.ts';

function load(content, required = 1) {
  const file = join(tempFolder({ signers: content }), 'signers');
  return loadApprovers({ file: 'config.yaml', approvers: { file, required } });
}

test('the file is read as people save it, with the fingerprints that ssh-keygen gives', async () => {
  const [a, b, c] = [newKey(), newKey('ecdsa'), newKey('rsa')];
  const text = [
    '\ufeff# The release team',
    '',
    `  ann@example.com,ann\t${a.line}`,
    `"Bo Li" NameSpaces="git,must*",valid-after="20200101Z",valid-before=209901021530Z ${b.line} # "unclosed`,
    `cy namespaces="*,!muster" ${c.line}`,
    `*@example.com cert-authority,namespaces="git" ${c.line}`,
  ].join('\r\n');
  const keys = [
    { person: 'ann@example.com', fingerprint: a.fingerprint },
    {
      person: 'Bo Li',
      fingerprint: b.fingerprint,
      validAfter: '2020-01-01T00:00:00.000Z',
      validBefore: '2099-01-02T15:30:00.000Z',
    },
  ];

  expect(await load(text, 2)).toEqual({ required: 2, keys });
  expect(await load(Buffer.from(text, 'utf16le'), 2)).toEqual({ required: 2, keys });
  expect((await load(`cy ${c.line}`)).keys[0].fingerprint).toBe(c.fingerprint);
});

test('lines that share a name or a key are one person, also by way of other lines', async () => {
  const [a, b, c, d] = [newKey(), newKey(), newKey(), newKey()];
  const lines = [`ann ${a.line}`, `bot ${b.line}`, `cy ${d.line}`, `ANN ${c.line}`, `bot namespaces="git" ${c.line}`];

  expect((await load(lines.join('\n'), 2)).keys.map(({ person }) => person)).toEqual(['ann', 'ann', 'cy', 'ann']);
  await expect(load(lines.join('\n'), 3)).rejects.toThrow(/requires 3 approvers, but \S+ has 2: ann, cy\./);
  await expect(load(`ann valid-before="20200101" ${a.line}`)).rejects.toThrow(/has 0\./);
});

test.each([
  ['KEY', 'it names no one'],
  ['ann', 'it has no public key'],
  ['>>>>>>> topic', 'marks a git conflict'],
  ['ann, bo KEY', 'a space among its names'],
  ['Ann Lee KEY', '"Lee" is no option'],
  ['*@example.com KEY', 'is a pattern'],
  ['ann cert-authority KEY', 'cert-authority is not supported'],
  ['ann valid-after="20270230" KEY', 'valid-after must be a time'],
  ['ann valid-before="2027-01-31" KEY', 'valid-before must be a time'],
  ['ann valid-after="20270102",valid-before="20270101" KEY', 'must be later'],
  ['ann namespaces="git",namespaces="muster" KEY', 'given twice'],
  ['ann namespaces=“muster” KEY', 'curly or unclosed quote'],
  ['ann ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDO0VQ', 'cut short'],
  ['ann ssh-ed25519-cert-v01@openssh.com AAAA', 'are not supported'],
])('`%s` is refused with its line', async (line, cause) => {
  const key = newKey().line;

  const error = await load(`# Team\nzed ${key}\n${line.replace('KEY', key)}\n`).catch((thrown) => thrown);

  expect(error.message).toMatch(/signers:3: /);
  expect(error.message).toContain(cause);
});

test("a signature holds for exactly what was signed, in Muster's namespace, while its key is valid", async () => {
  const key = newKey();
  const approvers = await load(`ann valid-after="20200101Z",valid-before="20990101Z" ${key.line}`);
  const [run, digest] = [{ run: 'one', nonce: 'f00d', approvers }, 'd'.repeat(64)];
  const text = statement({ ...run, id: 'a1', digest }, 'revise', 'only a', 'except b', 'rebase', 'note Two\nlines é');
  const revision = { only: ['a'], except: ['b'], rebase: true, note: 'Two\nlines é' };
  const signed = { action: 'a1', digest, decision: 'revise', ...revision, signature: key.sign(text) };
  const check = (changes = {}, of = {}, at = '2030-01-01T00:00:00.000Z') =>
    verify({ ...run, ...of }, { ...signed, ...changes }, at, process.env);

  expect(await check()).toMatchObject({ by: 'ann', key: key.fingerprint });
  expect(await check({ signature: signed.signature.replaceAll('\n', '') })).toMatchObject({ by: 'ann' });
  for (const changes of [
    { action: 'a2' },
    { digest: 'e'.repeat(64) },
    { decision: 'approve' },
    { note: 'Two' },
    { only: ['a', 'c'] },
    { except: [] },
    { rebase: undefined },
    { signature: key.sign(text, 'git') },
    { signature: 'nonsense' },
  ])
    expect((await check(changes)).refused).toContain('not one of this decision');
  for (const of of [{ run: 'two' }, { nonce: 'beef' }])
    expect((await check({}, of)).refused).toContain('not one of this decision');
  expect((await check({ only: ['a\nexcept b'], except: [] })).refused).toContain('line break');
  expect((await check({ signature: newKey().sign(text) })).refused).toContain('not among the approvers');
  expect((await check({}, {}, '2019-01-01T00:00:00.000Z')).refused).toContain('not valid until 2020');
  expect((await check({}, {}, '2100-01-01T00:00:00.000Z')).refused).toContain('expired at 2099');
});
