// Projects outside the checkout that have installed the package, as a user's would.
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/lib/process.mjs';
import { sampleModel } from './models.mjs';
import { assertExit, folderWith } from './support.mjs';

const QUIET = ['--no-audit', '--no-fund'];

const emptyProject = (t) => folderWith(t, { 'package.json': '{"type":"module"}', 'm.onnx': sampleModel() });

/** `tarball` is its path. The install has no network, and runs no script. */
export function installedFromTarball(t) {
  const project = emptyProject(t);
  const packed = project.run('npm', 'pack', '--silent', '--ignore-scripts', root);
  assertExit(packed, 0);
  const tarball = project.at(packed.stdout.trim());
  assertExit(project.run('npm', 'install', '--offline', '--ignore-scripts', ...QUIET, tarball), 0);
  return { ...project, tarball };
}

/** From a repository of the working tree, so that uncommitted changes are tested too. */
export function installedFromGit(t) {
  const repository = folderWith(t);
  const git = (...args) => assertExit(repository.run('git', ...args), 0);
  git('init', '--quiet');
  git('--work-tree', root, 'add', '--all');
  git('-c', 'user.name=test', '-c', 'user.email=', 'commit', '--quiet', '--message', 'Working tree');
  const project = emptyProject(t);
  // The install builds the package around the core that is under test. Linking that again would take minutes.
  const core = `TOMNN_CORE=${path.resolve(root, process.env.TOMNN_CORE ?? 'build/wasm')}`;
  const address = `git+${pathToFileURL(repository.dir)}`;
  assertExit(project.run('env', core, 'npm', 'install', '--prefer-offline', ...QUIET, address), 0);
  return project;
}
