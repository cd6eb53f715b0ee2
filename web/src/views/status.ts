// Where a model stands, in a few words.
import { html } from 'lit';
import type { Model } from '../state/model.js';
import { damageOf, TONES } from '../state/verdict.js';
import { t } from '../text/index.js';
import { icon, spinner } from './icons.js';

export function statusOf(model: Model): { text: string; tone: 'busy' | 'plain' | 'good' | 'warning' | 'error' } {
  const { state } = model.conversion;
  if (state.is === 'waiting') return { text: t.status.waiting, tone: 'plain' };
  if (state.is === 'running') {
    return { text: state.progress ? `${t.stages[state.progress.stage]}…` : t.status.starting, tone: 'busy' };
  }
  if (model.rejected.size > 0) return { text: t.status.rejected, tone: 'error' };
  const damage = model.check.value && damageOf(model.check.value);
  const harm = damage && t.status.damage[damage];
  if (harm) return { text: harm, tone: TONES[damage] };
  if (state.is === 'done') return { text: t.status.converted, tone: 'good' };
  if (model.inspection.isBusy) return { text: t.status.reading, tone: 'busy' };
  if (model.missingFiles.length > 0) return { text: t.status.missing, tone: 'warning' };
  if (model.isBlocked) return { text: t.status.blocked, tone: 'error' };
  const wasCancelled = state.is === 'cancelled' || model.inspection.state.is === 'cancelled';
  return { text: wasCancelled ? t.status.cancelled : t.status.ready, tone: 'plain' };
}

export function statusView(model: Model) {
  const { text, tone } = statusOf(model);
  const marks = { busy: spinner, plain: '', good: icon('check'), warning: icon('alert'), error: icon('alert') };
  return html`<span class="status ${tone}">${marks[tone]}<span>${text}</span></span>`;
}
