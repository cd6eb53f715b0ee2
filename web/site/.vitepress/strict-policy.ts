// Moves what VitePress writes inline into files, so that the manual runs under the app's Content-Security-Policy.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

const STYLE_ATTRIBUTE = /(<[a-z][^<>]*?) style="([^"]*)"/g;

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

export class StrictPolicy {
  static readonly STYLES = 'markup.css';

  private readonly styles = new Set<string>();
  private readonly files = new Map<string, string>();

  private fileFor(text: string, extension: string): string {
    const name = `inline.${digest(text)}.${extension}`;
    this.files.set(name, text);
    return name;
  }

  /** For what Markdown became, such as the colours of code. */
  withoutInlineStyles(html: string): string {
    return html.replace(STYLE_ATTRIBUTE, (_, tag: string, style: string) => {
      this.styles.add(style);
      return `${tag} data-style="${digest(style)}"`;
    });
  }

  /** For a whole page. The theme sets its own styles again when it starts. */
  withoutInlineCode(page: string): string {
    const external = (_: string, attributes: string, code: string) =>
      `<script${attributes} src="assets/${this.fileFor(code, 'js')}"></script>`;
    return page.replace(STYLE_ATTRIBUTE, '$1').replace(/<script([^>]*)>(?!<\/script>)(.+?)<\/script>/gs, external);
  }

  writeFiles(site: string) {
    const rules = [...this.styles].sort().map((style) => `[data-style="${digest(style)}"]{${style}}`);
    fs.writeFileSync(path.join(site, StrictPolicy.STYLES), rules.join('\n'));
    const assets = path.join(site, 'assets');
    for (const name of fs.readdirSync(assets).filter((name) => name.endsWith('.css'))) {
      const icon = (_: string, svg: string) => `url(${this.fileFor(decodeURIComponent(svg), 'svg')})`;
      const sheet = fs.readFileSync(path.join(assets, name), 'utf8');
      fs.writeFileSync(path.join(assets, name), sheet.replace(/url\("data:image\/svg\+xml[^,]*,([^"]*)"\)/g, icon));
    }
    for (const [name, text] of this.files) fs.writeFileSync(path.join(assets, name), text);
  }
}
