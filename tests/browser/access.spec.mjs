// The page for everyone: keyboard, screen reader, phone, dark, Chinese, and a browser that is too old.
import fs from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { expect } from '@playwright/test';
import { externalModel, sampleModel, unsupportedModel } from '../package/models.mjs';
import { button, pick, status } from './app.mjs';
import { asFile, pictures, test } from './support.mjs';

const readJson = (path) => JSON.parse(fs.readFileSync(new URL(path, import.meta.url), 'utf8'));

for (const [colorScheme, width, locale] of [
  ['light', 1280, 'en'],
  ['dark', 360, 'zh-CN'],
]) {
  test.describe(() => {
    test.use({ colorScheme, locale, viewport: { width, height: 800 } });

    test(`every state passes axe and fits, in ${colorScheme} and ${locale} at ${width} pixels`, async ({ page }) => {
      const audit = async (sign) => {
        await expect(page.locator(sign).first()).toBeVisible();
        const { violations } = await new AxeBuilder({ page }).setLegacyMode().options({ preload: false }).analyze();
        expect(
          violations.map(({ id, nodes }) => [id, nodes.map(({ html }) => html)]),
          sign,
        ).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), sign).toBe(width);
      };
      await page.goto('/app/');
      await audit('.drop-zone');
      await pick(page, asFile('blocked.onnx', unsupportedModel('long/'.repeat(30))));
      await audit('.diagnostics');
      await pick(page, asFile('incomplete.onnx', externalModel('m.data')));
      await audit('.missing');
      await pick(page, asFile(`${'long_'.repeat(20)}.onnx`, sampleModel()));
      await expect(page.locator('.estimate').last()).toContainText('kB');
      await page
        .locator('.advanced, .advanced details')
        .evaluateAll((all) => all.map((fold) => fold.toggleAttribute('open')));
      await audit('.option');
      await page.locator('.advanced > summary').click();
      await pick(page, asFile(...Object.entries(pictures(1))[0]));
      await expect(page.locator('.point')).toHaveCount(5);
      await page.locator('.action button.primary').click();
      await audit('.check.good');
      await page.locator('#tab-code').click();
      await audit('pre');
      await page.locator('#tab-graph').click();
      await audit('tomnn-graph canvas');
    });
  });
}

test('the keyboard alone gets from a sample to its download and its graph', async ({ page }) => {
  await page.goto('/app/');
  await button(page, 'ONNX sample').press('Enter');
  await expect(button(page, 'Convert to MNN')).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(status(page)).toHaveText('Converted');
  const started = page.waitForEvent('download');
  await page.keyboard.press('Enter');
  expect((await started).suggestedFilename()).toBe('classifier.mnn');
  await page.getByRole('tab', { name: 'Result' }).press('ArrowLeft');
  await expect(page.getByRole('tab', { name: 'Graph', selected: true })).toBeFocused();
});

test('the page switches to Chinese, says who translated it, and remembers', async ({ page }) => {
  await page.goto('/app/');
  await button(page, '中文').click();
  await page.reload();
  await expect(page.locator('html')).toHaveAttribute('lang', 'zh-Hans');
  await expect(page.getByRole('contentinfo')).toContainText('由语言模型翻译');
  await button(page, 'ONNX 示例').click();
  await expect(status(page)).toHaveText('可以转换');

  const ownControls = ['prototxt', 'inputShape', 'inputs', 'outputs', 'samples', 'check', 'emit', 'driver'];
  const declared = readJson('../../schema/options.json').map(({ name }) => name);
  const advanced = declared.filter((name) => !ownControls.includes(name)).sort();
  expect((await page.locator('.option label').allTextContents()).sort()).toEqual(advanced);
  expect(Object.keys(readJson('../../web/src/text/options.zh.json')).sort()).toEqual(advanced);
  const words = await page.locator('.option small, .advanced summary').allTextContents();
  expect(words.filter((text) => !/\p{Script=Han}/u.test(text))).toEqual([]);

  await pick(page, asFile('blocked.onnx', unsupportedModel()));
  await expect(page.locator('.diagnostic').first()).toContainText(
    /不支持这个算子.*请开启 ?“高级选项”中的 allowCustomOp/s,
  );
});

test('a browser without wasm SIMD is told so', async ({ page }) => {
  await page.addInitScript(() => {
    const { validate } = WebAssembly;
    const SIMD_PREFIX = 0xfd;
    WebAssembly.validate = (bytes) => !bytes.includes(SIMD_PREFIX) && validate(bytes);
  });
  await page.goto('/app/');
  await expect(page.getByRole('alert')).toContainText('It needs WebAssembly with SIMD');
  await expect(button(page, 'Choose files')).toHaveCount(0);
});
