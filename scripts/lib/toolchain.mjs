// The pinned tools. Each is installed on first use into the user's cache, where all checkouts share it.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { announce, root, run, succeeds } from './process.mjs';

const RATTLER = ['py-rattler==0.30.0'];
// Emscripten brings the clang that also makes the native builds.
const COMPILERS = [
  'emscripten=4.0.9',
  'clangxx=21',
  'clang-tools=21',
  'compiler-rt=21',
  'lld=21',
  'flatbuffers=25.12.19',
  'xsimd=14.2',
  'gtest=1.18',
  'cmake=4',
  'ninja=1',
  'ccache=4',
  'python=3.11',
];
// The Emscripten package pins Binaryen 117, which fails every optimised link.
const BINARYEN = ['binaryen=121'];
// From version 22, clang-tidy skips system headers, which makes it several times as fast.
const CLANG_TIDY = ['clang-tools=22', 'clangxx=22'];
const PYTHON_PACKAGES = [
  'MNN==3.6.1',
  'onnx==1.22.0',
  'onnxruntime>=1.23,<2',
  'numpy>=2,<3',
  'pytest>=8,<10',
  'pytest-xdist>=3,<4',
  'huggingface_hub>=0.30',
  'pillow>=11',
  'ruff~=0.14.0',
  'mypy~=1.18',
];

const QEMU = ['qemu-execve-aarch64=10'];
const ARM_SYSTEM = ['python=3.11', 'libstdcxx', 'sysroot_linux-aarch64=2.34'];
const ARM_PACKAGES = PYTHON_PACKAGES.filter((spec) => /^(MNN|numpy)\b/.test(spec));

const cache =
  process.env.TOMNN_CACHE ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'tomnn');

/** @param {string | Buffer} text */
const digest = (text) => createHash('sha256').update(text).digest('hex').slice(0, 12);

/** @param {string} lock */
function holderIsAlive(lock) {
  try {
    return process.kill(Number(fs.readlinkSync(lock)), 0);
  } catch {
    return false;
  }
}

/**
 * A link is the lock because it is made and given its content, the holder's process id, in one step.
 * @param {string} lock
 */
async function acquire(lock) {
  for (let attempt = 0; ; attempt++) {
    try {
      return fs.symlinkSync(String(process.pid), lock);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
    }
    if (!holderIsAlive(lock)) fs.rmSync(lock, { force: true });
    else if (attempt === 0) announce('Waiting for another set-up to finish');
    await sleep(500);
  }
}

/**
 * @param {string} name
 * @param {string[]} specs What the folder holds; other specs get another folder.
 * @param {(folder: string) => void} install
 */
async function installOnce(name, specs, install) {
  const folder = path.join(cache, `${name}-${digest(specs.join(' '))}`);
  const finished = path.join(folder, '.installed');
  if (fs.existsSync(finished)) return folder;
  fs.mkdirSync(cache, { recursive: true });
  await acquire(`${folder}.lock`);
  try {
    if (fs.existsSync(finished)) return folder;
    announce(`Installing ${name} into ${folder}`);
    fs.rmSync(folder, { recursive: true, force: true });
    install(folder);
    fs.writeFileSync(finished, specs.join('\n'));
    return folder;
  } finally {
    fs.rmSync(`${folder}.lock`, { force: true });
  }
}

/** @param {string} folder */
function installRattler(folder) {
  const install = ['-m', 'pip', 'install', '--quiet', '--target', folder, ...RATTLER];
  // Distributions leave out either pip or venv.
  if (succeeds('python3', ['-m', 'pip', '--version'], { stdio: 'ignore' })) return run('python3', install);
  run('python3', ['-m', 'venv', path.join(folder, 'venv')]);
  run(path.join(folder, 'venv/bin/python'), install);
}

/**
 * @param {string} name
 * @param {string[]} specs
 * @param {string} [platform]
 */
async function condaPrefix(name, specs, platform = 'here') {
  const rattler = await installOnce('rattler', RATTLER, installRattler);
  const env = { ...process.env, PYTHONPATH: rattler };
  const script = 'scripts/conda_install.py';
  return installOnce(name, specs, (folder) => run('python3', [script, folder, platform, ...specs], { env }));
}

/** The compilers, C++ libraries and clang tools, with the environment in which they run. */
export async function compilers() {
  const prefix = await condaPrefix('compilers', COMPILERS);
  const binaryen = await condaPrefix('binaryen', BINARYEN);
  const env = {
    ...process.env,
    // The prefix has a newer node, so this PATH is for builds only and never for tests.
    PATH: [path.join(prefix, 'bin'), path.join(root, 'node_modules/.bin'), process.env.PATH].join(path.delimiter),
    EM_BINARYEN_ROOT: binaryen,
    CCACHE_DIR: path.join(cache, 'ccache'),
  };
  return { prefix, env, bin: (/** @type {string} */ name) => path.join(prefix, 'bin', name) };
}

/** The folder of clang-tidy and of the compiler whose precompiled headers it reads. */
export async function clangTidyFolder() {
  return path.join(await condaPrefix('clang-tidy', CLANG_TIDY), 'bin');
}

/** The Python that has the MNN runtime, the ONNX oracles, pytest and the Python linters. */
export async function python() {
  const base = (await compilers()).bin('python');
  const folder = await installOnce('python', [base, ...PYTHON_PACKAGES], (venv) => {
    run(base, ['-m', 'venv', venv]);
    run(path.join(venv, 'bin/python'), ['-m', 'pip', 'install', '--quiet', ...PYTHON_PACKAGES]);
  });
  return path.join(folder, 'bin/python');
}

/** The command that starts a Python with MNN's ARM wheel, on an emulated phone's CPU with fp16 and int8 products. */
async function armPython() {
  const qemu = await condaPrefix('qemu', QEMU);
  const system = await condaPrefix('arm', ARM_SYSTEM, 'linux-aarch64');
  const host = await python();
  const platforms = ['manylinux2014', 'manylinux_2_27', 'manylinux_2_28'].map((name) => `--platform=${name}_aarch64`);
  const pip = ['-m', 'pip', 'install', '--quiet', '--no-deps', '--no-compile', ...platforms];
  const wheels = await installOnce('arm-wheels', ARM_PACKAGES, (folder) =>
    run(host, [...pip, `--target=${folder}`, ...ARM_PACKAGES]),
  );
  return [
    ...[path.join(qemu, 'bin/qemu-execve-aarch64'), '-cpu', 'max,sve=off,sme=off'],
    ...['-L', path.join(system, 'aarch64-conda-linux-gnu/sysroot'), '-E', `PYTHONPATH=${wheels}`],
    path.join(system, 'bin/python3.11'),
  ];
}

/** The environment in which pytest runs. */
export async function testEnvironment() {
  return { ...process.env, TOMNN_ARM_PYTHON: JSON.stringify(await armPython()) };
}

export function installNodeModules() {
  const stamp = path.join(root, 'node_modules/.lock-digest');
  const wanted = digest(fs.readFileSync(path.join(root, 'package-lock.json')));
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === wanted) return;
  announce('Installing npm packages');
  // These undo the settings that are inherited when npm is installing this project as a dependency.
  const here = ['--global=false', `--prefix=${root}`, '--include=dev'];
  run('npm', ['ci', ...here, '--no-audit', '--no-fund', '--ignore-scripts']);
  fs.writeFileSync(stamp, wanted);
}
