// What the options `check`, `driver` and `emit` add to a result.
import { html, nothing } from 'lit';
import type { CheckReport } from 'tomnn';
import { damageOf, TONES, worstError } from '../src/state/verdict.js';

export interface Listing {
  name: string;
  text: string;
}

export function checkView(check: CheckReport | undefined) {
  if (!check) return nothing;
  const percent = (share: number) => `${(100 * share).toLocaleString('en', { maximumSignificantDigits: 2 })}%`;
  const finding = check.language
    ? `The divergence is ${check.language.divergence?.toPrecision(2)}.`
    : `The outputs are within ${percent(worstError(check))} of the source’s, and the threshold is ${percent(check.threshold)}.`;
  return html`<p class="diagnostic ${TONES[damageOf(check)]}">
    ${check.verdict === 'passed' ? html`<strong>The check passed.</strong> ${finding}` : html`<strong>The result could not be checked.</strong>`}
  </p>`;
}

export const listingView = ({ name, text }: Listing) => html`<details open>
  <summary>${name}</summary>
  <pre class="listing" role="group" aria-label=${name} tabindex="0">${text}</pre>
</details>`;
