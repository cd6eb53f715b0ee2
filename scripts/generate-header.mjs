// Writes the C++ form of a declaration in schema/, for CMake: generate-header.mjs options|reports FILE
import fs from 'node:fs';
import { optionsHeader } from './lib/options.mjs';
import { reportsHeader } from './lib/reports.mjs';

const [name, file] = process.argv.slice(2);
fs.writeFileSync(String(file), name === 'options' ? optionsHeader() : reportsHeader());
