// Models for the graph view, and a bare page that shows one.
import { onnxModel } from '../../scripts/lib/onnx-writer.mjs';
import { asFile } from './support.mjs';

export const node = (op, output, ...inputs) => ({ op, inputs, outputs: [output] });

/** From `x` to the last node's result. */
export function modelOf(nodes, weights = []) {
  const shape = [1, 8];
  return onnxModel({
    inputs: [{ name: 'x', shape }],
    outputs: [{ name: nodes.at(-1).outputs[0], shape }],
    nodes,
    weights,
  });
}

/** Blocks of five nodes with a fork and a skip, which all read the input as well, as a transformer's read its mask. */
export function residualModel(count) {
  const nodes = [];
  for (let block = 0, last = 'x'; nodes.length < count; last = `sum_${block++}`) {
    nodes.push(
      node('Relu', `relu_${block}`, last),
      node('Sigmoid', `gate_${block}`, last),
      node('Mul', `gated_${block}`, `relu_${block}`, `gate_${block}`),
      node('Sub', `masked_${block}`, `gated_${block}`, 'x'),
      node('Add', `sum_${block}`, `masked_${block}`, last),
    );
  }
  return modelOf(nodes);
}

/** On the server's bare page. Resolves once the graph is painted, with its size and the time that each step took. */
export async function showGraph(page, model, { side = 'before', ...properties } = {}) {
  await page.locator('body > input').setInputFiles(asFile('model', model));
  return page.evaluate(
    async ({ side, properties }) => {
      const start = performance.mark('start').startTime;
      const { describeGraph } = await import('/package/browser.js');
      const graph = (await describeGraph(document.querySelector('input').files[0]))[side];
      const described = performance.now();
      await import('/app/playground/tomnn-graph.js');
      document.querySelector('tomnn-graph')?.remove();
      const view = Object.assign(document.createElement('tomnn-graph'), { graph, ...properties });
      await new Promise((resolve) => document.body.appendChild(view).addEventListener('shown', resolve));
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      const [describeSeconds, showSeconds] = [(described - start) / 1000, (performance.now() - described) / 1000];
      return { nodes: graph.main.nodes.length, describeSeconds, showSeconds };
    },
    { side, properties },
  );
}
