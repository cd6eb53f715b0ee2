import { html, nothing } from 'lit';
import type { Diagnostic } from 'tomnn';
import type { Model } from '../state/model.js';
import { t } from '../text/index.js';
import { hintOf, reworded } from '../text/messages.js';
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

/** What is not translated stays marked as English. */
function inPageWords(text: string) {
  const words = reworded(text, t.diagnostics.wording).replace(/^[a-z](?=[a-z']* )/, (letter) => letter.toUpperCase());
  return html`<span lang=${/\p{Script=Han}/u.test(words) ? t.tag : 'en'}>${words}</span>`;
}

/** The converter's own hint, or else the usual way out of that kind of blocker. */
function hintView(diagnostic: Diagnostic, model: Model | undefined) {
  const { advice, endAt } = hintOf(diagnostic);
  const usual = diagnostic.severity === 'error' ? t.diagnostics.hints[diagnostic.code] : undefined;
  const text = html`<p class="hint"><b>${t.diagnostics.hint}</b> ${advice ? inPageWords(advice) : usual}</p>`;
  const cut = html`<p class="row">
    <button @click=${() => model?.cut('outputs', endAt)}>${t.diagnostics.endHere}</button>
    <small>${t.diagnostics.endHereHelp}</small>
  </p>`;
  return html`${advice || usual ? text : nothing}${model && endAt.length > 0 ? cut : nothing}`;
}

function groupView(group: Group, model: Model | undefined) {
  const { severity, code, message, op } = group;
  const title = t.diagnostics.titles[code] ?? t.diagnostics.severities[severity];
  return html`<li class="diagnostic ${severity}">
    ${icon(severity === 'note' ? 'info' : 'alert')}
    <div>
      <p><b title=${code}>${title}</b> ${op ? html`<code>${op}</code>` : nothing}</p>
      <p>${inPageWords(message)}</p>
      ${nodesView(group)}
      ${hintView(group, model)}
    </div>
  </li>`;
}

/** With `model`, a hint to cut it is a button. */
export function diagnosticsView(diagnostics: Diagnostic[], { label, model }: { label?: string; model?: Model } = {}) {
  const groups = grouped(diagnostics);
  if (groups.length === 0) return nothing;
  return html`<ul class="diagnostics" aria-label=${label ?? nothing}>
    ${groups.slice(0, MOST_SHOWN).map((group) => groupView(group, model))}
    ${groups.length > MOST_SHOWN ? html`<li>${t.andMore(groups.length - MOST_SHOWN)}</li>` : nothing}
  </ul>`;
}
