// npm runs this before it packs the project, or installs it from a folder or from git.
import { buildPackage } from './lib/package.mjs';
import { main, root } from './lib/process.mjs';

const { INIT_CWD, npm_command: command = '', npm_config_global: isGlobal } = process.env;
// It also runs after a plain `npm install` here, which should not start a build of several minutes.
const onlyInstallsDependencies = ['install', 'ci'].includes(command) && INIT_CWD === root && isGlobal !== 'true';

if (!onlyInstallsDependencies) await main(buildPackage);
