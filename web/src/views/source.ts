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
  const field = `inputShape ${tensor.name}`;
  const rejected = model.rejected.get(field);
  const enter = (event: Event) => {
    const typed = textOf(event);
    const shape = parseShape(typed);
    const isWrong = !shape && typed.trim() !== '';
    model.reject(field, isWrong ? typed : undefined);
    if (isWrong) return;
    model.change({ inputShape: Object.fromEntries(shape ? [...others, [tensor.name, shape]] : others) });
  };
  const text = rejected ?? (given?.map((size) => size ?? '?') ?? tensor.shape ?? []).join(', ');
  return html`<input type="text" class=${given ? 'edited' : ''} spellcheck="false" autocapitalize="off"
    aria-label=${t.model.shapeOf(tensor.name)} aria-invalid=${rejected !== undefined}
    placeholder=${shapeText(tensor)} .value=${text} @change=${enter}>
    ${rejected === undefined ? nothing : html`<small class="rejection" role="alert">${t.model.badShape}</small>`}`;
}

function tensorTable(tensors: TensorInfo[], shapeCell: (tensor: TensorInfo) => unknown) {
  const row = (tensor: TensorInfo) => {
    const { name, type, sourceType } = tensor;
    const was = type === sourceType ? nothing : html`<small>${t.model.was(sourceType)}</small>`;
    return [html`<code>${name}</code>`, html`${type} ${was}`, keyed(name, shapeCell(tensor))];
  };
  return table('tensors', [t.model.name, t.model.type, t.model.shape], tensors.map(row));
}

/** A cut behind a refused node has no known shape, and is no input until it is given one. */
function untypedCuts({ options, isBlocked }: Model, inputs: TensorInfo[]): TensorInfo[] {
  const names = isBlocked ? (options.inputs ?? []).filter((name) => !inputs.some((input) => input.name === name)) : [];
  return names.map((name) => ({ name, type: 'float32', sourceType: 'float32', shape: null, layout: 'NCHW' }));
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
  const inputs = tensorTable([...description.inputs, ...untypedCuts(model, description.inputs)], (tensor) =>
    shapeField(model, tensor),
  );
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
