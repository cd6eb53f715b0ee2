/// <reference types="vite/client" />
import { css, unsafeCSS } from 'lit';
import tokens from '../src/tokens.css?inline';

// The app's light and dark colours. They go on an inner element, which no rule of the host page can reach.
const [light, dark] = Array.from(tokens.matchAll(/:root\s*\{([^}]*)\}/g), ([, body]) => unsafeCSS(body));

export const styles = css`
  :host { display: block; }
  :host([hidden]) { display: none; }
  .root { all: initial; direction: ltr; }
  .root { ${light ?? css``} }
  .root[data-theme='light'] { color-scheme: light; }
  .root[data-theme='dark'] { ${dark ?? css``}; color-scheme: dark; }
  @media (prefers-color-scheme: dark) { .root:not([data-theme='light']) { ${dark ?? css``} } }
  .root {
    --radius-small: 8px;
    display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; padding: 16px;
    border: 1px solid var(--line); border-radius: 12px;
    background: var(--card); color: var(--text); font: 14px/1.5 var(--font); visibility: inherit;
  }
  * { box-sizing: border-box; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
  [aria-live]:not(:has(*)) { position: absolute; }
  p { margin: 0; }
  .status, .muted { color: var(--muted); }
  .status strong { color: var(--text); }

  .controls { display: flex; flex-wrap: wrap; align-items: end; gap: 8px; }
  label { display: grid; grid-template-columns: minmax(0, 1fr); gap: 2px; max-width: 100%; }
  label, .caption { color: var(--muted); font-size: 12px; font-weight: 600; }
  .wide { flex: 1 1 180px; min-width: 0; }
  .caption { display: flex; justify-content: space-between; margin-bottom: 2px; }
  button, .button, select {
    min-height: 36px; padding: 6px 12px; border: 1px solid var(--line-strong); border-radius: var(--radius-small);
    background: var(--card); color: var(--text); font: 14px/22px var(--font); text-decoration: none;
    overflow-wrap: anywhere; cursor: pointer;
  }
  select { width: 100%; max-width: 100%; padding-inline: 8px; text-overflow: ellipsis; }
  button:hover, .button:hover, [aria-pressed='true'] { border-color: var(--accent); background: var(--tint); }
  .primary, .primary:hover { min-width: 90px; border-color: var(--accent); background: var(--accent); color: var(--on-accent); font-weight: 600; }
  .link, .link:hover { min-height: 0; padding: 0; border: 0; background: none; font: inherit; text-decoration: underline; }

  textarea, pre {
    width: 100%; margin: 0; padding: 10px 0; overflow: auto; border: 1px solid var(--line); border-radius: var(--radius-small);
    background: var(--sunken); color: var(--text); font: 12.5px/1.6 var(--mono);
  }
  textarea { padding-inline: 20px; border-color: var(--line-strong); background: var(--card); resize: vertical; }
  pre { display: grid; align-content: start; min-height: 62px; max-height: 520px; }
  .listing { display: block; max-height: 280px; margin-top: 6px; padding-inline: 12px; }
  pre > * { padding: 0 12px 0 20px; }
  .line { position: relative; text-decoration: none; }
  .line::before { position: absolute; left: 6px; }
  ins { background: var(--tint); }
  ins::before { content: '+'; color: var(--accent); }
  del { background: var(--error-tint); color: var(--muted); user-select: none; }
  del::before { content: '−'; color: var(--error); }

  .diagnostic { padding: 8px 12px; border-radius: var(--radius-small); background: var(--sunken); font-size: 13px; overflow-wrap: anywhere; }
  .diagnostic + .diagnostic { margin-top: 6px; }
  .diagnostic span { display: block; color: var(--muted); }
  .good { background: var(--tint); }
  .good strong { color: var(--accent); }
  .error { background: var(--error-tint); }
  .error strong { color: var(--error); }
  .warning { background: var(--warning-tint); }
  .warning strong { color: var(--warning); }

  tomnn-graph { height: 480px; }
  summary { color: var(--muted); cursor: pointer; }
  table { width: 100%; margin-top: 6px; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
  th, td { padding: 4px 0 4px 8px; border-top: 1px solid var(--line); text-align: right; white-space: nowrap; }
  :is(th, td):first-child { padding-left: 0; text-align: left; white-space: normal; overflow-wrap: anywhere; }
`;
