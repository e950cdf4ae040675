import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';

function check(files: Record<string, string>) {
  const project = mkdtempSync(join(tmpdir(), 'muster-imports-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  return spawnSync(process.execPath, ['scripts/check-imports.mjs', project], { encoding: 'utf8' });
}

test('imports that point down pass', () => {
  const result = check({
    'worker.ts': `import './src/runtime/worker.ts';`,
    'src/cli/a.ts': `import '../client/a.ts'; import '../reports/a.ts'; await import('../runtime/a.ts');`,
    'src/testing/a.ts': `import '../store/a.ts';`,
    'src/workflows/a.ts': `import type { A } from '../activities/a.ts'; import '../contracts/protocol/a.ts';
      import '@temporalio/workflow'; import './b.ts'; type B = import('../plan/a.ts').B;`,
    'src/contracts/protocol/a.ts': `import './b.ts'; import type { A } from '../report.ts';`,
    'src/store/a.ts': `// import '../cli/a.ts';\nconst text = "import('../cli/a.ts')";`,
  });
  expect(result).toMatchObject({ status: 0, stderr: '' });
});

test('each kind of violation is named with its line', () => {
  const violations = {
    'src/store/up.ts': `import { a } from '../plan/a.ts';`,
    'src/store/type.ts': `import type { A } from '../plan/a.ts';`,
    'src/store/type-expression.ts': `type A = import('../plan/a.ts').A;`,
    'src/store/dynamic.ts': `const load = () => import('../cli/a.ts');`,
    'src/store/template.ts': `const load = (name) => import(\`../cli/\${name}.ts\`);`,
    'src/store/deep/reexport.ts': `export * from '../../plan/a.ts';`,
    'src/testing/beside.ts': `import '../cli/a.ts';`,
    'src/workflows/value.ts': `import { a } from '../contracts/report.ts';`,
    'src/workflows/inline-type.ts': `import { type A } from '../contracts/report.ts';`,
    'src/workflows/zod.ts': `import { z } from 'zod';`,
    'src/contracts/protocol/outside.ts': `import '../report.ts';`,
    'src/contracts/protocol/package.ts': `import { z } from 'zod';`,
    'src/agents/temporal.ts': `import type { Context } from '@temporalio/activity';`,
    'src/models/temporal.ts': `import '@temporalio/common';`,
    'src/agents/table.ts': `import { kinds } from '../kinds/index.ts';`,
    'src/client/folder.ts': `import type { A } from '../kinds/audit/types.ts';`,
    'src/kinds/audit/other.ts': `import '../migration/stack.ts';`,
    'src/kinds/audit/workflow.ts': `import { a } from './activities.ts';`,
    'src/kinds/kind.ts': `import { a } from '../agents/role.ts';`,
    'src/cli/store.ts': `import '../store/a.ts';`,
    'src/console/temporal.ts': `import '@temporalio/client';`,
  };
  const files = Object.fromEntries(Object.entries(violations).map(([path, text]) => [path, `// é\n${text}`]));
  const { status, stderr } = check({ ...files, 'src/misc/a.ts': '' });
  expect(status).toBe(1);
  for (const path of Object.keys(violations)) expect(stderr).toContain(`${path}:2: imports `);
  expect(stderr).toContain('src/misc/a.ts: its folder has no place');
});

test("a kind's name may be compared only in a kind's folder", () => {
  const comparisons = {
    'src/client/equal.ts': `const a = playbook.kind === 'survey';`,
    'src/cli/unequal.ts': `const a = 'survey' !== kind;`,
    'src/record/switch.ts': `switch (kind) { case 'survey': break; }`,
    'src/console/list.tsx': `const a = ['survey', 'other'].includes(kind);`,
  };
  const { stderr } = check({
    ...comparisons,
    'src/kinds/any/index.ts': `export const kind = { name: 'survey' }; const a = kind.name === 'survey';`,
    'src/agents/handed.ts': `import { kindOf } from '../kinds/kind.ts'; const a = step.kind === 'reply';`,
  });
  const named = stderr
    .trim()
    .split('\n')
    .map((line) => line.replace(/:1: compares a run's kind.*/, ''));
  expect(named.sort()).toEqual(Object.keys(comparisons).sort());
});
