// The converter's sentences that would read badly with only a flag's name changed.
import type { Wording } from './messages.js';

const CONTROLS: Record<string, string> = {
  inputShape: 'the Shape field',
  inputs: '“Start at”',
  outputs: '“End at”',
  samples: '“Add samples”',
  prototxt: '“Add the missing file”',
  check: 'the check',
  driver: '“Run the model”',
  emit: '“Rebuild the graph”',
};

export const englishWording: Wording = {
  control: (option) => CONTROLS[option] ?? `${option} (under Advanced)`,
  rewordings: [
    [/pass --allowCustomOp/, 'turn on --allowCustomOp'],
    [/Pass --inputShape for others\./, 'Type others into --inputShape.'],
    [/with --inputShape \S+:[\dx?]+/, 'in --inputShape'],
    [/(?: --inputShape \S+:SIZES)+/, ' its sizes in --inputShape'],
    [/with --inputShape/, 'in --inputShape'],
    [/^--check measures/, 'The check measures'],
    [/^--samples with a few pages of text makes(.*) --check/, 'A few pages of text as samples make$1 The check'],
    [/--weightQuantBits ([48])\b/, 'the size “$1-bit”'],
    [/Give a few (dozen )?real inputs with samples\./, 'Give a few $1real inputs with --samples.'],
    [/Converting with precision low and samples repairs it\./, 'Choosing “Phone CPU” repairs it.'],
    [/their sizes with inputShape, or their values with checkInputs/, 'their sizes in --inputShape, or add samples'],
    [/with checkInputs\./, 'with --samples.'],
    [/with inputShape\b/, 'in --inputShape'],
    [
      /^the picture '.*' needs (one input .* the model has none)$/,
      'Pictures need $1. Remove them, and give .npy files.',
    ],
  ],
};
