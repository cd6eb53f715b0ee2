import { html, nothing } from 'lit';
import type { Diagnostic } from 'tomnn';
import { t } from '../text/index.js';
import { icon } from './icons.js';

const MOST_SHOWN = 50;
const MOST_NODES = 5;

type Group = Diagnostic & { nodes: string[] };

/** One entry for each problem, however many nodes have it. */
function grouped(diagnostics: Diagnostic[]): Group[] {
  const groups = new Map<string, Group>();
  for (const diagnostic of diagnostics) {
    const key = JSON.stringify([diagnostic.code, diagnostic.op, diagnostic.message]);
    const group = groups.get(key) ?? { ...diagnostic, nodes: [] };
    if (diagnostic.node) group.nodes.push(diagnostic.node);
    groups.set(key, group);
  }
  return [...groups.values()];
}

function nodesView({ nodes }: Group) {
  if (nodes.length === 0) return nothing;
  return html`<p class="muted">
    ${t.diagnostics.nodes(nodes.length)} ${nodes.slice(0, MOST_NODES).map((node) => html`<code>${node}</code> `)}
    ${nodes.length > MOST_NODES ? t.andMore(nodes.length - MOST_NODES) : nothing}
  </p>`;
}

/** The converter's own hint, or else the usual way out of that kind of blocker. */
function hintView({ hint, severity, code }: Diagnostic) {
  const usual = severity === 'error' ? t.diagnostics.hints[code] : undefined;
  if (!hint && !usual) return nothing;
  return html`<p class="hint"><b>${t.diagnostics.hint}</b> ${hint ? html`<span lang="en">${hint}</span>` : usual}</p>`;
}

const asSentence = (message: string) => message.replace(/^[a-z](?=[a-z']* )/, (letter) => letter.toUpperCase());

function groupView(group: Group) {
  const { severity, code, message, op } = group;
  const title = t.diagnostics.titles[code] ?? t.diagnostics.severities[severity];
  return html`<li class="diagnostic ${severity}">
    ${icon(severity === 'note' ? 'info' : 'alert')}
    <div>
      <p><b title=${code}>${title}</b> ${op ? html`<code>${op}</code>` : nothing}</p>
      <p lang="en">${asSentence(message)}</p>
      ${nodesView(group)}
      ${hintView(group)}
    </div>
  </li>`;
}

export function diagnosticsView(diagnostics: Diagnostic[], label: string | typeof nothing = nothing) {
  const groups = grouped(diagnostics);
  if (groups.length === 0) return nothing;
  return html`<ul class="diagnostics" aria-label=${label}>
    ${groups.slice(0, MOST_SHOWN).map(groupView)}
    ${groups.length > MOST_SHOWN ? html`<li>${t.andMore(groups.length - MOST_SHOWN)}</li>` : nothing}
  </ul>`;
}
