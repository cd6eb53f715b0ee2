import { css } from 'lit';

export const styles = css`
  :host { display: block; height: 32rem; container-type: inline-size; }
  :host([hidden]) { display: none; }
  * { box-sizing: border-box; }
  .frame {
    display: flex; flex-direction: column; height: 100%; overflow: hidden;
    border: 1px solid var(--line); border-radius: var(--radius-small);
    background: var(--card); color: var(--text); font: 13px/1.45 var(--font);
  }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
  button, input { font: inherit; color: inherit; }
  button { border: 0; padding: 0; background: none; cursor: pointer; }
  code { font: 12px/1.45 var(--mono); overflow-wrap: anywhere; }
  .muted { color: var(--muted); }
  .unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }
  .icon { display: grid; flex: none; place-items: center; width: 32px; height: 32px; border-radius: 6px; }
  .icon:hover, .small:hover { background: var(--tint); }
  svg { width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linecap: round; stroke-linejoin: round; }
  .small { min-height: 26px; padding: 0 10px; border: 1px solid var(--line-strong); border-radius: 13px; font-size: 12px; }
  .link { min-height: 24px; color: var(--accent); text-decoration: underline; text-underline-offset: 2px; }

  .bar { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 10px; padding: 6px 8px; border-bottom: 1px solid var(--line); }
  .search { display: flex; flex: 0 1 340px; align-items: center; min-width: 0; margin-right: auto; white-space: nowrap; }
  .search span:not(:empty) { padding: 0 4px 0 8px; font-variant-numeric: tabular-nums; }
  input { flex: 1; min-width: 0; height: 32px; padding: 0 10px; border: 1px solid var(--line-strong); border-radius: 6px; background: var(--card); }
  input::placeholder { color: var(--muted); }
  .blocked { border-color: var(--error); background: var(--error-tint); color: var(--error); font-weight: 600; }
  nav { display: flex; flex-wrap: wrap; align-items: center; gap: 0 6px; padding: 2px 10px; border-bottom: 1px solid var(--line); }

  .main { display: flex; flex: 1; min-height: 0; }
  .stage { position: relative; flex: 1; min-width: 0; min-height: 0; background: var(--sunken); }
  .surface { position: absolute; inset: 0; cursor: grab; touch-action: none; user-select: none; }
  .surface:active { cursor: grabbing; }
  .surface.pointing { cursor: pointer; }
  .surface:focus-visible { outline: none; }
  .surface:focus-visible::after { content: ''; position: absolute; inset: 0; border: 2px solid var(--accent); }
  /* The transition's end tells that the theme has changed, however it was switched. */
  canvas { display: block; width: 100%; height: 100%; color: var(--text); transition: color 1ms; }
  .notice { position: absolute; inset: 0; display: grid; place-items: center; margin: 0; pointer-events: none; }
  .hint { position: absolute; bottom: 6px; left: 6px; padding: 0 4px; border-radius: 4px; background: var(--sunken); font-size: 11px; pointer-events: none; }
  .zoom { position: absolute; right: 8px; bottom: 8px; border: 1px solid var(--line); border-radius: 7px; background: var(--card); }

  aside { flex: none; width: 300px; padding: 0 12px 12px; overflow: auto; border-left: 1px solid var(--line); overscroll-behavior: contain; }
  header { position: sticky; top: 0; display: flex; justify-content: space-between; padding: 8px 0 4px; background: var(--card); }
  header strong { font-size: 14px; overflow-wrap: anywhere; }
  .name { display: block; max-height: 8em; overflow: hidden; }
  .heading { margin: 10px 0 4px; padding-top: 8px; border-top: 1px solid var(--line); color: var(--muted); font-size: 12px; font-weight: 600; }
  ul { display: grid; gap: 6px; margin: 0; padding: 0; list-style: none; }
  .pair { display: flex; justify-content: space-between; gap: 12px; }
  .pair span { color: var(--muted); }
  .pair code { text-align: right; }
  .cuts { display: flex; gap: 6px; }
  .blocker { margin: 6px 0; padding: 8px 10px; border-radius: 6px; background: var(--error-tint); color: var(--error); overflow-wrap: anywhere; }
  .mark { margin: 6px 0; padding: 4px 10px; border-radius: 6px; }
  .mark, .marked { border-color: var(--warning); background: var(--warning-tint); color: var(--warning); font-weight: 600; }
  .blocker span { display: block; margin-top: 4px; color: var(--text); }

  @container (max-width: 600px) {
    .main { flex-direction: column; }
    aside { width: auto; height: 50%; border-top: 1px solid var(--line); border-left: 0; }
    .search { flex: 1 1 180px; }
    .hint { display: none; }
  }
  @media (pointer: coarse) {
    /* A phone zooms in on a field with smaller text. */
    input { font-size: 16px; }
  }
`;
