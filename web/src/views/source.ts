// The Model tab: the source's inputs, outputs and ops, with its shapes and cut points to edit.
import { html, nothing } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import type { TensorInfo } from 'tomnn';
import type { Model } from '../state/model.js';
import { parseList, parseShape, type Shape } from '../state/typed-values.js';
import { t } from '../text/index.js';
import { languageFactsView } from './language.js';
import { loading, opCounts, section, table, textOf } from './parts.js';

function shapeText({ shape }: TensorInfo): string {
  if (!shape) return t.model.unknownRank;
  return shape.length === 0 ? t.model.scalar : shape.join(', ');
}

function shapeField(model: Model, tensor: TensorInfo) {
  // Only this field sets the option, always by name.
  const inputShape = (model.options.inputShape ?? {}) as Record<string, Shape>;
  const others = Object.entries(inputShape).filter(([name]) => name !== tensor.name);
  const given = Object.entries(inputShape).find(([name]) => name === tensor.name)?.[1];
  const enter = (event: Event) => {
    const input = event.target as HTMLInputElement;
    const shape = parseShape(input.value);
    input.setCustomValidity(shape || input.value.trim() === '' ? '' : t.model.badShape);
    if (!input.reportValidity()) return;
    model.change({ inputShape: Object.fromEntries(shape ? [...others, [tensor.name, shape]] : others) });
  };
  const text = (given?.map((size) => size ?? '?') ?? tensor.shape ?? []).join(', ');
  return html`<input type="text" class=${given ? 'edited' : ''} spellcheck="false" autocapitalize="off"
    aria-label=${t.model.shapeOf(tensor.name)} placeholder=${shapeText(tensor)} .value=${text} @change=${enter}>`;
}

function tensorTable(tensors: TensorInfo[], shapeCell: (tensor: TensorInfo) => unknown) {
  const row = (tensor: TensorInfo) => {
    const { name, type, sourceType } = tensor;
    const was = type === sourceType ? nothing : html`<small>${t.model.was(sourceType)}</small>`;
    return [html`<code>${name}</code>`, html`${type} ${was}`, keyed(name, shapeCell(tensor))];
  };
  return table('tensors', [t.model.name, t.model.type, t.model.shape], tensors.map(row));
}

function cutField(model: Model, option: 'inputs' | 'outputs', label: string, whenEmpty: string) {
  return html`<label>${label}
    <input type="text" spellcheck="false" autocapitalize="off" placeholder=${whenEmpty}
      .value=${model.options[option]?.join(', ') ?? ''}
      @change=${(event: Event) => model.change({ [option]: parseList(textOf(event)) })}>
  </label>`;
}

function resetButton(model: Model, names: string[]) {
  if (!names.some((name) => name in model.options)) return nothing;
  const reset = () => model.change(Object.fromEntries(names.map((name) => [name, undefined])));
  return html`<button class="quiet" @click=${reset}>${t.reset}</button>`;
}

export function sourceView(model: Model) {
  const { description } = model;
  if (!description) return loading(t.status.reading);
  if (model.source.isLanguageModel) {
    if (!description.language) return nothing;
    return html`${languageFactsView(description.language)} ${section(t.model.ops, opCounts(description.sourceOps))}`;
  }
  const inputs = tensorTable(description.inputs, (tensor) => shapeField(model, tensor));
  const outputs = tensorTable(description.outputs, (tensor) => html`<code>${shapeText(tensor)}</code>`);
  const cuts = html`<div class="cuts">
    ${cutField(model, 'inputs', t.model.cutInputs, t.model.ownInputs)}
    ${cutField(model, 'outputs', t.model.cutOutputs, t.model.ownOutputs)}
  </div>`;
  return html`
    ${section(t.model.inputs, html`${inputs}<small>${t.model.shapeHelp}</small>`, resetButton(model, ['inputShape']))}
    ${description.outputs.length > 0 ? section(t.model.outputs, outputs) : nothing}
    ${section(t.model.ops, opCounts(description.sourceOps))}
    ${section(t.model.cut, html`${cuts}<small>${t.model.cutHelp}</small>`, resetButton(model, ['inputs', 'outputs']))}
  `;
}
