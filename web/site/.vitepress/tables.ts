// On a phone, theme.css shows each row of a table as a block. Its cells then need their columns' headings.
import type { MarkdownRenderer } from 'vitepress';

export function labelledCells(markdown: MarkdownRenderer) {
  markdown.core.ruler.push('labelled-cells', ({ tokens }) => {
    let headings: string[] = [];
    let column = 0;
    for (const [index, token] of tokens.entries()) {
      if (token.type === 'table_open') headings = [];
      if (token.type === 'tr_open') column = 0;
      if (token.type === 'th_open')
        headings.push(tokens[index + 1]?.children?.map(({ content }) => content).join('') ?? '');
      if (token.type !== 'td_open') continue;
      const heading = headings[column++];
      if (heading) token.attrSet('data-heading', heading);
    }
  });
}
