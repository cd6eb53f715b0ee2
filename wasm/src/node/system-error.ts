import { ConversionError, failure, messageOf } from '../errors.js';

const REASONS: Record<string, string> = {
  EACCES: 'permission denied',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file would be larger than this system allows',
  ELOOP: 'its links lead in a circle',
  ENAMETOOLONG: 'its name is longer than this system allows',
  ENOENT: 'its folder does not exist',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'a part of its path is not a folder',
  EPERM: 'permission denied',
  EROFS: 'the disk is read-only',
};

export const errorCode = (error: unknown) => (error as NodeJS.ErrnoException).code ?? '';

export function cannotRead(path: string, cause: unknown) {
  return failure('read-failed', `Cannot read ${path}: ${REASONS[errorCode(cause)] ?? messageOf(cause)}`);
}

export function asWriteFailure(path: string, cause: unknown, hint?: string): ConversionError {
  if (cause instanceof ConversionError) return cause;
  return failure('write-failed', `Cannot write ${path}: ${REASONS[errorCode(cause)] ?? messageOf(cause)}`, hint);
}

export function writing<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw asWriteFailure(path, cause);
  }
}
