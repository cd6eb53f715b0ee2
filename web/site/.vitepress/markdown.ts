// The pages are plain Markdown that a code host shows as well, and no Vue templates.
import type { MarkdownRenderer } from 'vitepress';

// A code host hides the comment. Here it becomes a live playground with the attributes that follow the colon.
const PLAYGROUND = /^<!-- playground:?(.*?)-->\s*$/s;
const HARMLESS = /^\s*(<!--.*-->|<\/?(br|kbd|sub|sup|details|summary)\s*\/?>)\s*$/s;

export function plainMarkdown(markdown: MarkdownRenderer) {
  const { rules } = markdown.renderer;
  rules.html_block = rules.html_inline = (tokens, index) => {
    const html = tokens[index]?.content ?? '';
    if (PLAYGROUND.test(html)) return html.replace(PLAYGROUND, '<tomnn-playground$1></tomnn-playground>');
    return HARMLESS.test(html) ? html : markdown.utils.escapeHtml(html);
  };
  const render = markdown.render.bind(markdown);
  // A block of code brings its own v-pre, which would be left in the page inside another.
  markdown.render = (text, environment) => `<div v-pre>${render(text, environment).replaceAll(' v-pre=""', '')}</div>`;
}
