// A form for the options, made from their declaration.
import { html, nothing } from 'lit';
import { live } from 'lit/directives/live.js';
import { numbersIn } from '../../../wasm/src/options.js';
import { type GivenFile, pick } from '../files/given.js';
import type { Model } from '../state/model.js';
import {
  ADVANCED_OPTIONS,
  type OptionChanges,
  type OptionSpec,
  type OptionValue,
  optionValue,
} from '../state/options.js';
import { sizeOf, withSize } from '../state/presets.js';
import { TARGETS, targetOf } from '../state/targets.js';
import { parseList } from '../state/typed-values.js';
import { t } from '../text/index.js';
import { fold, textOf } from './parts.js';

const GROUPS = [...new Set(ADVANCED_OPTIONS.map(({ group }) => group))];

interface Field {
  spec: OptionSpec;
  id: string;
  value: OptionValue;
  set(value: OptionValue | undefined, files?: GivenFile[]): void;
  /** The text that was typed and is no value. */
  rejected: string | undefined;
  reject(text: string | undefined): void;
}

function switchControl({ id, value, set }: Field) {
  return html`<input type="checkbox" id=${id} aria-describedby="${id}-help" .checked=${live(value)}
    @change=${() => set(!value)}>`;
}

function choiceControl({ spec: { choices = [] }, id, value, set }: Field) {
  const choose = (event: Event) => set(choices[(event.target as HTMLSelectElement).selectedIndex]);
  const option = (choice: number | string) =>
    html`<option .selected=${live(choice === value)}>${choice === '' ? t.advanced.none : choice}</option>`;
  return html`<select id=${id} aria-describedby="${id}-help" @change=${choose}>${choices.map(option)}</select>`;
}

function numberControl({ spec, id, value, set, rejected, reject }: Field) {
  const enter = (event: Event) => {
    const input = event.target as HTMLInputElement;
    const isValid = input.reportValidity();
    reject(isValid ? undefined : input.value);
    if (isValid) set(input.value === '' ? undefined : input.valueAsNumber);
  };
  return html`<input type="number" id=${id} aria-describedby="${id}-help" .value=${rejected ?? String(value)} @change=${enter}
    min=${spec.minimum ?? 0} step=${spec.type === 'integer' ? 1 : 'any'} placeholder=${String(spec.default)}>`;
}

function textControl({ spec, id, value, set }: Field) {
  const parse = spec.type === 'list' ? parseList : spec.type === 'numbers' ? numbersIn : (text: string) => text.trim();
  const enter = (event: Event) => set(parse(textOf(event)));
  return html`<input type="text" id=${id} aria-describedby="${id}-help" spellcheck="false" autocapitalize="off"
    .value=${Array.isArray(value) ? value.join(', ') : String(value)} @change=${enter}>`;
}

function fileControl({ spec, id, value, set }: Field) {
  const what = spec.type === 'paths' ? 'files' : spec.placeholder === 'folder' ? 'folder' : 'file';
  const take = (files: GivenFile[]) => {
    const paths = files.map(({ path }) => path);
    set(what === 'files' ? paths : paths[0]?.split('/')[0], files);
  };
  const chosen = [value].flat().join(', ');
  const label = chosen ? t.advanced.remove : t.advanced.choose;
  return html`<button id=${id} aria-label="${label} ${spec.name}" aria-describedby="${id}-help"
      @click=${() => (chosen ? set(undefined) : pick(what, take))}>${label}</button>
    ${chosen ? html`<code>${chosen}</code>` : nothing}`;
}

function controlFor({ type, choices }: OptionSpec) {
  if (choices) return choiceControl;
  if (type === 'boolean') return switchControl;
  if (type === 'integer' || type === 'number') return numberControl;
  return type === 'path' || type === 'paths' ? fileControl : textControl;
}

function optionView(model: Model, spec: OptionSpec) {
  const id = `option-${spec.name}`;
  const value = optionValue(model.options, spec.name) ?? spec.default;
  const set: Field['set'] = (changed, files) => model.change({ [spec.name]: changed }, files);
  return html`<div class="option">
    <label class="option-name" for=${id}>${spec.name}</label>
    ${controlFor(spec)({ spec, id, value, set, rejected: model.rejected.get(spec.name), reject: (text) => model.reject(spec.name, text) })}
    <small id="${id}-help">${t.advanced.help[spec.name] ?? spec.help}</small>
  </div>`;
}

export function advancedView(model: Model) {
  // What the size and the target have set is no change made here.
  const own = sizeOf(model.options) === 'custom' ? model.options : withSize(model.options, 'original');
  const target: OptionChanges = TARGETS[targetOf(own)];
  const changed = ADVANCED_OPTIONS.filter(({ name }) => name in own && optionValue(own, name) !== target[name]);
  const title = (text: string, count: number) =>
    html`${text} ${count > 0 ? html`<span class="badge">${t.advanced.changed(count)}</span>` : nothing}`;
  const group = (name: string) =>
    fold(
      title(t.advanced.groups[name] ?? name, changed.filter((spec) => spec.group === name).length),
      ADVANCED_OPTIONS.filter((spec) => spec.group === name).map((spec) => optionView(model, spec)),
    );
  const reset = () => model.change(Object.fromEntries(changed.map(({ name }) => [name, undefined])));
  return html`<details class="fold advanced">
    <summary>${title(t.advanced.title, changed.length)}</summary>
    ${GROUPS.map(group)}
    ${changed.length > 0 ? html`<button class="quiet" @click=${reset}>${t.reset}</button>` : nothing}
  </details>`;
}
