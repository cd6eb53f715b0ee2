import { css } from 'lit';

export const styles = css`
  :host { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1.25rem; }
  * { box-sizing: border-box; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
  h2, h3, p, ul { margin: 0; }
  h2 { font-size: 1.15rem; overflow-wrap: anywhere; }
  h3, legend, summary { font-size: 1rem; font-weight: 600; }
  code { font: 0.875rem ui-monospace, monospace; overflow-wrap: anywhere; }
  small, .muted { color: var(--muted); }
  .row { display: flex; flex-wrap: wrap; gap: 0.6rem; align-items: center; }

  button, a[download] {
    padding: 0.55rem 1.1rem; border: 1px solid var(--line); border-radius: 0.5rem; background: var(--card);
    color: inherit; font: inherit; font-weight: 600; text-decoration: none; cursor: pointer; overflow-wrap: anywhere;
  }
  button:hover { border-color: var(--accent); }
  button.primary, a[download] { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }

  .drop {
    display: grid; gap: 0.75rem; justify-items: center; padding: 2.25rem 1rem; text-align: center;
    border: 2px dashed var(--line); border-radius: 0.9rem; background: var(--card);
  }
  .drop .row { justify-content: center; }
  .drop.active { border-color: var(--accent); background: var(--tint); }

  fieldset {
    display: grid; grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr)); gap: 0.6rem;
    margin: 0; padding: 0; border: 0;
  }
  legend { padding: 0 0 0.4rem; }
  label {
    display: grid; grid-template-columns: auto 1fr; gap: 0 0.5rem; align-content: start; padding: 0.6rem 0.75rem;
    border: 1px solid var(--line); border-radius: 0.6rem; background: var(--card); cursor: pointer;
  }
  label:has(:checked) { border-color: var(--accent); background: var(--tint); }
  label input { margin: 0; align-self: center; accent-color: var(--accent); }
  label small { grid-column: 2; }

  .card {
    display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem; padding: 1.25rem;
    border: 1px solid var(--line); border-radius: 0.9rem; background: var(--card);
  }
  progress { flex: 1; height: 1.25rem; accent-color: var(--accent); }
  summary { cursor: pointer; }

  table { width: 100%; border-collapse: collapse; font-size: 0.9rem; }
  th, td { padding: 0.35rem 0.75rem 0.35rem 0; border-bottom: 1px solid var(--line); text-align: left; }
  th { color: var(--muted); font-weight: 500; }
  td { overflow-wrap: break-word; }

  ul { display: grid; gap: 0.75rem; padding: 0; list-style: none; }
  li { padding-left: 0.75rem; border-left: 3px solid var(--tone); overflow-wrap: anywhere; --tone: var(--muted); }
  li strong { color: var(--tone); text-transform: capitalize; }
  li.error { --tone: var(--error); }
  li.warning { --tone: var(--warning); }
`;
