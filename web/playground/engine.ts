// What a playground loads on first use.
import { removeAbandonedResults } from 'tomnn';

export { convert, describeGraph, rewriteGraph } from 'tomnn';
export { givenFiles } from '../src/files/given.js';
export { findModels, outputName } from '../src/files/pairing.js';
export { withSize } from '../src/state/presets.js';

void removeAbandonedResults();
