import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { checkSaga } from '../../check/check';
import { misuse } from '../../contract/errors';
import { hasErrors, SpecError } from '../../spec/diagnostic';
import { GENERATED_MARK, typesOf } from '../../spec/type-source';
import type { Output } from '../output';

/** Types are wanted before the handlers that use them are written. */
const ABOUT_HANDLERS = ['unknown-action', 'invalid-target'];

export async function printTypes(path: string, { out }: { out?: string }, output: Output): Promise<void> {
  const { file, diagnostics } = checkSaga(path);
  const blocking = diagnostics.filter(({ rule }) => !ABOUT_HANDLERS.includes(rule));
  if (!file || hasErrors(blocking)) throw new SpecError(blocking);
  const types = await typesOf(file);
  if (out === undefined) return output.result({ types }, () => types.trimEnd());
  const present = existsSync(out) ? readFileSync(out, 'utf8') : '';
  if (present !== '' && !present.includes(GENERATED_MARK))
    throw misuse(`${out} was not written by "saga types", so it is kept. Name another file.`);
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(out, types);
  output.result({ types, file: out }, () => `Wrote ${out}.`);
}
