import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { openConsole } from '../console/support.ts';
import { useMuster } from '../support/muster.ts';
import { startWebhook } from '../support/webhook.ts';

const WIDTHS = { narrow: 320, wide: 1280 };

/** A browser for the tests of one file. `visit` starts a console, and opens its page, which a failure prints. */
export function useConsole() {
  const setUp = useMuster();
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser.close());

  async function newPage(options = {}) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    page.setDefaultTimeout(60_000);
    return page;
  }

  async function visit(script, env = {}) {
    const webhook = await startWebhook();
    const muster = await setUp(script, { MUSTER_WEBHOOK: webhook.address, ...env });
    const [web, page] = await Promise.all([openConsole(muster.start), newPage()]);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content.Security|Trusted/i.test(message.text()) && faults.push(message.text()));
    onTestFinished(async ({ task }) => {
      if (task.result?.state !== 'fail') return;
      console.error([page.url(), await page.locator('body').innerText(), ...faults, web.output.stderr].join('\n'));
    });
    await page.goto(web.address);
    return { ...muster, ...gesturesOn(page, faults), web, webhook, page, faults };
  }
  return { setUp, newPage, visit };
}

function gesturesOn(page, faults) {
  const click = (role, name) => page.getByRole(role, { name }).first().click();
  const fill = (label, text) => page.getByLabel(label).first().fill(text);
  const see = (text) => page.getByText(text).locator('visible=true').first().waitFor();
  const status = (word) => page.getByRole('status').getByText(word, { exact: true }).waitFor();
  const open = (path) => page.evaluate((hash) => location.assign(hash), `#${path}`);
  /** What the elements say, once that has come true. */
  const texts = (selector) =>
    expect.poll(
      async () => (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim()),
      {
        timeout: 60_000,
      },
    );

  async function fillIn(kind, path, playbook) {
    await click('link', 'New run');
    await click('radio', new RegExp(`^${kind}`));
    await fill('Repository or folder', path);
    await page.getByLabel(/^Playbook/).selectOption('A playbook file');
    await fill('YAML file', playbook);
  }

  async function estimateAndLaunch() {
    await click('button', 'Estimate');
    await see('Likely cost');
    await click('button', 'Launch');
  }

  async function launch(kind, path, playbook, more = async () => {}) {
    await fillIn(kind, path, playbook);
    await more();
    await estimateAndLaunch();
  }

  /** Checks that the view fits a small phone and a desk. With SCREENSHOTS set to a folder, it saves each, light and dark. */
  async function look(name) {
    const before = page.viewportSize();
    for (const [size, width] of Object.entries(WIDTHS)) {
      await page.setViewportSize({ width, height: 800 });
      expect(await page.evaluate('document.documentElement.scrollWidth'), `${name}, ${size}`).toBe(width);
      for (const colorScheme of process.env.SCREENSHOTS ? ['dark', 'light'] : []) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({
          path: join(process.env.SCREENSHOTS, `${name}-${size}-${colorScheme}.png`),
          fullPage: true,
        });
      }
    }
    await page.setViewportSize(before);
    expect(faults).toEqual([]);
  }
  return { click, fill, see, status, open, texts, fillIn, estimateAndLaunch, launch, look };
}

/** Holds requests until it is opened. */
export function gate() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
