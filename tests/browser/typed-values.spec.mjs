import { expect, test } from '@playwright/test';
import { parseShape } from '../../web/src/state/typed-values.ts';

test("the page's field reads the shapes that the command reads", () => {
  for (const text of [
    '1,3,?,8',
    '[1, 3, -1, 8]',
    '(1, 3, None, 8,)',
    '1*3*?*8',
    '1 * 3 * h * 8',
    '1×3×?×8',
    '（１，3，h，8）',
  ]) {
    expect(parseShape(text), text).toEqual([1, 3, null, 8]);
  }
  expect(parseShape('2*batch')).toEqual([null]);
  for (const text of ['1**3', '1*3,8', '1x3*8']) expect(parseShape(text), text).toBeUndefined();
});
