import { existsSync, statSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** The way from a folder to a path, with forward slashes on every system. */
export function slashedPath(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, '/');
}
