// The manual's search knows a guide by its task too, as the sidebar does.
import path from 'node:path';
import type { DefaultTheme } from 'vitepress';
import { GUIDES } from './sidebar.js';

export const search: DefaultTheme.LocalSearchOptions = {
  _render(text, environment, markdown) {
    const task = GUIDES[path.basename(environment.relativePath, '.md')];
    const page = markdown.render(text, environment);
    // After rendering, so that the heading keeps its anchor.
    return task && !text.startsWith(`# ${task}`) ? page.replace(/<h1[^>]*>/, `$&${task}: `) : page;
  },
};
