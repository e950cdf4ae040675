import { defineConfig } from 'vitest/config';

/** Folders that `npm test` leaves out. Each runs under the mode of its name. */
const APART = ['browser', 'live', 'long'];
/** The global set-up clears these from the environment, so that no other test can reach a real model. */
const serverVariables = Object.entries(process.env).filter(([name]) =>
  /^(OPENAI_|ANTHROPIC_|MUSTER_(MODEL|LIVE_))/.test(name),
);

export default defineConfig(({ mode }) => ({
  test: {
    include: [APART.includes(mode) ? `test/${mode}/*.test.ts` : 'test/**/*.test.ts'],
    exclude: APART.filter((folder) => folder !== mode).map((folder) => `test/${folder}/**`),
    env: mode === 'live' ? Object.fromEntries(serverVariables) : {},
    globalSetup: ['scripts/test-setup.mjs'],
    // SeaweedFS can take minutes over writers that race for one key.
    testTimeout: mode === 'long' || mode === 'browser' ? 480_000 : 120_000,
    hookTimeout: 120_000,
    // Most of a test's time goes to waiting for a server or a child process.
    maxWorkers: 3,
  },
}));
