import { expect, test } from 'vitest';
import { toolchainsOf } from '../../../src/kinds/migration/toolchains.ts';

test.each([
  [{ 'package.json': '{}', 'package-lock.json': '' }, ['npm ci']],
  [{ 'package.json': '{}', 'pnpm-lock.yaml': '' }, ['pnpm install --frozen-lockfile']],
  [{ 'package.json': '{}', 'yarn.lock': '', '.yarnrc.yml': '' }, ['yarn install --immutable']],
  [{ 'package.json': '{ "packageManager": "yarn@4.1.0" }', 'package-lock.json': '' }, ['yarn install']],
  [{ 'pyproject.toml': '', 'uv.lock': '' }, ['uv sync --frozen']],
  [{ 'setup.py': '', 'requirements-dev.txt': '' }, [expect.stringMatching(/-e \. -r requirements-dev.txt$/)]],
  [{ 'go.mod': '', 'Cargo.toml': '' }, ['go mod download', 'cargo fetch']],
  [{ 'pom.xml': '' }, [expect.stringMatching(/^mvn /)]],
  [{ Makefile: '' }, []],
])('%j suggests its own setup, one for each language', async (files, setups) => {
  const toolchains = await toolchainsOf({ names: Object.keys(files), read: (name) => files[name] });

  expect(toolchains.map(({ setup }) => setup)).toEqual(setups);
});
