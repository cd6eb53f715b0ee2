// The passes with their examples, which scripts/lib/playground.mjs takes from the passes' tests.
import type { ModelOptions } from 'tomnn';
import { fetchOwn } from './pane.js';

export interface Example {
  title: string;
  /** The passes that prepare the graph. */
  after: string[];
  options: ModelOptions;
  text: string;
}

export interface PassExamples {
  name: string;
  stage: string;
  summary: string;
  examples: Example[];
}

let loading: Promise<PassExamples[]> | undefined;

export function loadExamples(): Promise<PassExamples[]> {
  loading ??= fetchOwn('examples.json').then((response) => response.json());
  loading.catch(() => {
    loading = undefined;
  });
  return loading;
}
