import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { programPath } from './programs.js';

/** A page of real Chromium. The test fails on a script error or an outside request. */
export async function openBrowser(url, options) {
  const browser = await chromium.launch({ executablePath: programPath('chromium') });
  const context = await browser.newContext(options);
  const faults = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on(
    'console',
    (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
  );
  context.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await browser.close();
    expect(faults).toEqual([]);
  });

  return context.newPage();
}

/** Signed in to the console of a gateway or a hub. */
export async function openConsole(gateway) {
  const page = await openBrowser(gateway.url);
  const link = (await gateway.hookgate('console')).stdout.trim();
  await page.goto(link);
  await page.getByRole('heading', { name: 'Overview' }).waitFor();
  return { page, link };
}
