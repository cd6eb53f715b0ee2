// Reads what a user types into a field.

export type Shape = readonly (number | null)[];

/** One shape has one kind of separator. A name may hold an x or a factor, so those only part a shape without commas. */
function separatorIn(text: string): RegExp {
  if (text.includes(',') || /^\d+\*[\p{L}_][^*]*$/u.test(text)) return /,/;
  if (/[*×]/.test(text)) return /[*×]/;
  if (!/[\d?]/.test(text)) return /,/;
  return /\s*x\s*|\s+/i;
}

/** Reads `1x3x?x224`, `1*3*?*224` and `[batch, 3, 224, 224]` alike. Undefined if the text is no shape. */
export function parseShape(text: string): Shape | undefined {
  // Normalising turns full-width commas, brackets and digits into plain ones.
  const bare = text
    .normalize('NFKC')
    .trim()
    .replace(/^[[(](.*)[\])]$/, '$1')
    .trim();
  const shape = bare
    .replace(/,$/, '')
    .split(separatorIn(bare))
    .map((part) => {
      const word = part.trim();
      if (/^\d{1,10}$/.test(word)) return Number(word);
      return /^(\?|-1|[\p{L}_].*|\d+\s*\*\s*[\p{L}_?].*)$/u.test(word) ? null : undefined;
    });
  return shape.every((size) => size !== undefined) ? shape : undefined;
}

export const parseList = (text: string) =>
  text
    .split(/[,，]/)
    .map((item) => item.trim())
    .filter((item) => item !== '');
