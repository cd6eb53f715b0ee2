// What is generated from schema/reports.json: the C++ structs with their JSON writers, and the API's types.
import fs from 'node:fs';
import path from 'node:path';
import { root } from './process.mjs';

/**
 * An enumeration, whose first choice is the default, or a struct. Each comes after the types that it uses.
 * @typedef {object} Declaration
 * @property {string} [help]
 * @property {string[]} [choices]
 * @property {Record<string, [type: string, help?: string]>} [members] One whose name ends in `?` may be absent. A type
 *   is a name, `T[]`, `T | null`, or a union of texts in single quotes, which is a string in C++.
 * @property {string} [extends]
 * @property {Declarations} [types] Those that only this one uses.
 * @property {string} [header] Where the C++ side is written by hand, because it holds more than its JSON.
 */
/** @typedef {Record<string, Declaration>} Declarations */

/** @returns {Declarations} */
const readReports = () => JSON.parse(fs.readFileSync(path.join(root, 'schema/reports.json'), 'utf8'));

const NOTICE = 'Generated from schema/reports.json.';

/** @type {Record<string, { cpp: string, typescript: string }>} */
const BASIC_TYPES = {
  boolean: { cpp: 'bool', typescript: 'boolean' },
  string: { cpp: 'std::string', typescript: 'string' },
  integer: { cpp: 'int64_t', typescript: 'number' },
  bytes: { cpp: 'uint64_t', typescript: 'number' },
  number: { cpp: 'double', typescript: 'number' },
  // It may be infinite, which is null in JSON.
  difference: { cpp: 'double', typescript: 'number | null' },
  extent: { cpp: 'Extent', typescript: '(number | string)' },
  counts: { cpp: 'OpCounts', typescript: 'Record<string, number>' },
};

/** @param {Declaration} declaration */
const membersOf = ({ members = {} }) =>
  Object.entries(members).map(([key, [type, help]]) => ({
    name: key.replace('?', ''),
    mayBeAbsent: key.endsWith('?'),
    type,
    help,
  }));

/**
 * @param {string} type
 * @returns {string}
 */
function cppType(type) {
  if (type.endsWith(' | null')) return `std::optional<${cppType(type.slice(0, -' | null'.length))}>`;
  if (type.endsWith('[]')) return `std::vector<${cppType(type.slice(0, -2))}>`;
  return type.startsWith("'") ? 'std::string' : (BASIC_TYPES[type]?.cpp ?? type);
}

/** @param {string} choice */
const enumerator = (choice) => choice.replace(/(?:^|-)(.)/g, (_, letter) => letter.toUpperCase());

/**
 * @param {[string, Declaration]} entry
 * @returns {string}
 */
function cppDeclaration([name, declaration]) {
  if (declaration.choices) return `enum class ${name} : uint8_t { ${declaration.choices.map(enumerator).join(', ')} };`;
  const members = membersOf(declaration).map(
    ({ name, type, mayBeAbsent }) => `${cppType(mayBeAbsent ? `${type} | null` : type)} ${name} = {};`,
  );
  const body = [...Object.entries(declaration.types ?? {}).map(cppDeclaration), ...members].join('\n');
  return `struct ${name}${declaration.extends ? ` : ${declaration.extends}` : ''} {\n${body.replace(/^/gm, '  ')}\n};`;
}

/**
 * @param {Declarations} declarations
 * @param {string} scope
 * @returns {string[]}
 */
function cppWriters(declarations, scope = '') {
  return Object.entries(declarations).flatMap(([name, declaration]) => {
    const { choices, types = {}, extends: base = '' } = declaration;
    const additions = [...membersOf(declarations[base] ?? {}), ...membersOf(declaration)].map(
      ({ name, mayBeAbsent }) =>
        `${mayBeAbsent ? `if (value.${name}) ` : ''}object.add("${name}", toJson(value.${name}));`,
    );
    const statements = choices
      ? [`return json::quoted(std::array{"${choices.join('", "')}"}.at(static_cast<size_t>(value)));`]
      : ['json::Object object;', ...additions, 'return object.text();'];
    return [
      ...cppWriters(types, `${scope}${name}::`),
      `inline std::string toJson(const ${scope}${name}& value) {\n  ${statements.join('\n  ')}\n}`,
    ];
  });
}

export function reportsHeader() {
  const all = Object.entries(readReports());
  const generated = all.filter(([, { header }]) => !header);
  const headers = ['support/json.hpp', ...all.flatMap(([, { header }]) => header ?? [])];
  return `// ${NOTICE}
#pragma once

#include <array>

${headers.map((header) => `#include "${header}"`).join('\n')}

namespace tomnn {

// A size, or the name of an open dimension.
using Extent = std::variant<int64_t, std::string>;
using OpCounts = std::map<std::string, int64_t>;

${[...generated.map(cppDeclaration), ...cppWriters(Object.fromEntries(generated))].join('\n\n')}

}  // namespace tomnn
`;
}

/**
 * @param {Declarations} declarations
 * @param {string} scope A nested type has its owner's name before its own.
 * @returns {string[]}
 */
function typescriptDeclarations(declarations, scope = '') {
  return Object.entries(declarations).flatMap(([name, declaration]) => {
    const { choices, types = {}, help, extends: base } = declaration;
    if (choices) return `export type ${scope}${name} = '${choices.join("' | '")}';`;
    /** @param {string} type */
    const resolve = (type) =>
      BASIC_TYPES[type]?.typescript ?? (type in types ? name : type in declarations ? scope : '') + type;
    const members = membersOf(declaration).map(
      ({ name, type, mayBeAbsent, help }) =>
        `${help ? `  /** ${help} */\n` : ''}  ${name}${mayBeAbsent ? '?' : ''}: ${type.replace(/^\w+/, resolve)};`,
    );
    const opening = `export interface ${scope}${name}${base ? ` extends ${base}` : ''} {`;
    return [
      ...typescriptDeclarations(types, name),
      `${help ? `/** ${help} */\n` : ''}${opening}\n${members.join('\n')}\n}`,
    ];
  });
}

export function reportsTypes() {
  return `// ${NOTICE}\n\n${typescriptDeclarations(readReports()).join('\n\n')}\n`;
}
