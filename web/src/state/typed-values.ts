// Reads what a user types into a field.

export type Shape = readonly (number | null)[];

/** Reads `1x3x?x224` and `[batch, 3, 224, 224]` alike. Undefined if the text is no shape. */
export function parseShape(text: string): Shape | undefined {
  const bare = text.trim().replace(/^[[(](.*)[\])]$/, '$1');
  // A name may hold an x, so that only parts a shape without commas.
  const separator = /[,，]/.test(bare) || !/[\d?]/.test(bare) ? /[,，]/ : /\s*[x×]\s*|\s+/i;
  const shape = bare
    .trim()
    .split(separator)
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
