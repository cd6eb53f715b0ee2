// Writes the C++ form of the options, for CMake: generate-options.mjs FILE
import fs from 'node:fs';
import { optionsHeader } from './lib/options.mjs';

fs.writeFileSync(String(process.argv[2]), optionsHeader());
