// What is generated from schema/options.json: the C++ struct, the API's types and the reference page.
import fs from 'node:fs';
import path from 'node:path';
import { root } from './process.mjs';

/** @typedef {import('../../wasm/src/option-spec.js').OptionSpec} OptionSpec */

/** @returns {OptionSpec[]} */
function readOptions() {
  return JSON.parse(fs.readFileSync(path.join(root, 'schema/options.json'), 'utf8'));
}

const NOTICE = 'Generated from schema/options.json.';
const SHAPE_TYPE = `/** Such as \`[1, 3, null, 224]\`, or as text \`1x3x?x224\` or \`1,3,?,224\`. */
export type Shape = readonly (number | null)[] | string;
`;
const TYPES = {
  boolean: { cpp: 'bool', typescript: 'boolean' },
  integer: { cpp: 'int', typescript: 'number' },
  number: { cpp: 'double', typescript: 'number' },
  numbers: { cpp: 'std::vector<std::string>', typescript: 'readonly number[]' },
  path: { cpp: 'std::string', typescript: 'string' },
  paths: { cpp: 'std::vector<std::string>', typescript: 'readonly string[]' },
  string: { cpp: 'std::string', typescript: 'string' },
  list: { cpp: 'std::vector<std::string>', typescript: 'readonly string[]' },
  shapes: { cpp: 'std::vector<std::string>', typescript: 'Shape | Readonly<Record<string, Shape>>' },
};

/** @param {OptionSpec} option */
const typescriptType = (option) =>
  option.choices?.map((choice) => JSON.stringify(choice)).join(' | ') ?? TYPES[option.type].typescript;

/** @param {OptionSpec} option */
const hasDefault = (option) => option.default !== '' && !Array.isArray(option.default);

export function optionsHeader() {
  const options = readOptions();
  const members = options.map((option) => {
    const value = hasDefault(option) ? JSON.stringify(option.default) : '{}';
    return `  ${TYPES[option.type].cpp} ${option.name} = ${value};`;
  });
  return `// ${NOTICE}
#pragma once

#include <string>
#include <vector>

namespace tomnn {

struct Options {
${members.join('\n')}

  bool operator==(const Options&) const = default;
};

template <class V>
void visitOptions(Options& options, V&& visit) {
${options.map(({ name }) => `  visit("${name}", options.${name});`).join('\n')}
}

}  // namespace tomnn
`;
}

export function optionsTypes() {
  const members = readOptions().map((option) => {
    const fallback = hasDefault(option) ? ` Default: \`${JSON.stringify(option.default)}\`.` : '';
    return `  /** ${option.help}${fallback} */\n  ${option.name}?: ${typescriptType(option)};`;
  });
  return `// ${NOTICE}\n${SHAPE_TYPE}\nexport interface ModelOptions {\n${members.join('\n')}\n}\n`;
}

/** @param {OptionSpec} option */
function referenceRow(option) {
  const short = option.short ? `-${option.short}, ` : option.alias ? `--${option.alias}, ` : '';
  const flag = `${short}--${option.name}${option.placeholder ? ` <${option.placeholder}>` : ''}`;
  const type = typescriptType(option)
    .replaceAll('readonly ', '')
    .replace(/Readonly<(.*)>$/, '$1');
  const fallback = hasDefault(option) ? `\`${option.default}\`` : '';
  return `| \`${flag}\` | \`${type.replaceAll('|', '\\|')}\` | ${fallback} | ${option.help} |`;
}

export function optionsPage() {
  const options = readOptions();
  const sections = [...new Set(options.map(({ group }) => group))].map((group) => {
    const rows = options.filter((option) => option.group === group).map(referenceRow);
    return `## ${group}\n\n| Flag | Type in the API | Default | Meaning |\n|---|---|---|---|\n${rows.join('\n')}\n`;
  });
  return `# Options

Each option is a flag of the [command](command.md) and, under the same name, a member of the [API](api.md)'s options.

- A switch is on as \`--fp16\`, \`--fp16=1\` or \`--fp16 true\`, and off as \`--fp16=0\` or \`--fp16 false\`.
- A list is comma-separated, and its flag can be repeated: \`--outputs a,b --outputs c\`.

${sections.join('\n')}`;
}
