import { html } from 'lit';

const PATHS = {
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M3 8h10M8 3v10',
  minus: 'M3 8h10',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  up: 'M4 10l4-4 4 4',
  down: 'M4 6l4 4 4-4',
};

export function iconButton(icon: keyof typeof PATHS, label: string, press: () => void) {
  return html`<button class="icon" aria-label=${label} title=${label} @click=${press}>
    <svg viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[icon]}></path></svg>
  </button>`;
}
