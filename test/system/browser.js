import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { programPath } from './programs.js';

/** Real Chromium, signed in to the gateway's console. The test fails on a script error or an outside request. */
export async function openConsole(gateway) {
  const browser = await chromium.launch({ executablePath: programPath('chromium') });
  const context = await browser.newContext();
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on(
    'console',
    (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  context.on('request', (request) => request.url().startsWith(gateway.url) || faults.push(request.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });

  const page = await context.newPage();
  const link = (await gateway.hookgate('console')).stdout.trim();
  await page.goto(link);
  await page.getByRole('heading', { name: 'Overview' }).waitFor();
  return { page, link };
}
