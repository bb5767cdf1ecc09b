import { createReadStream } from 'node:fs';
import { byteSize, type Json, type JsonObject } from '../contract/data/json';
import { Errors, misuse, SagaError } from '../contract/errors';
import { MAX_RESULT_BYTES } from '../contract/limits';
import { findStep } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { PLAN_PATH, parsePath } from '../contract/manifest/paths';
import { overridableVars } from '../contract/manifest/vars';
import type { Answers } from '../local/answers';
import { parseFault } from '../runtime/core/faults';
import { suggest } from '../spec/diagnostic';
import { MAX_FILE_BYTES } from '../spec/limits';
import { textOf, unreadable } from '../spec/text/read-text';
import { readBounded } from '../targets/bytes';
import { nameAndValue } from '../view/commands';
import { parseJsonText } from './json-text';
import type { DriveOptions } from './options';

/** As a stream, because it may be a pipe, which is slow or has no end. */
async function readInput(path: string): Promise<string> {
  try {
    return textOf(await readBounded(path === '-' ? process.stdin : createReadStream(path), MAX_FILE_BYTES));
  } catch (error) {
    throw unreadable(path === '-' ? 'standard input' : path, error);
  }
}

async function readJsonArgument(flag: string, given: string): Promise<Json> {
  if (given === '@-') return parseJsonText(await readInput('-'), 'Standard input', 'Send one JSON value.');
  if (given.startsWith('@')) return parseJsonText(await readInput(given.slice(1)), given.slice(1));
  const fix = /\.json$/i.test(given)
    ? `To read that file, write @${given}.`
    : `Write it as '{"id": "a1"}', or name a file with @file.json.`;
  return parseJsonText(given, flag, fix);
}

/** The value of a flag that takes JSON, `@file`, or `@-` for standard input. */
export async function jsonArgument(flag: string, given: string): Promise<Json> {
  const value = await readJsonArgument(flag, given);
  if (byteSize(value) <= MAX_RESULT_BYTES) return value;
  throw new SagaError(
    Errors.invalidInput,
    `${flag} is ${byteSize(value)} bytes, and the limit is ${MAX_RESULT_BYTES}. Pass a reference to the data.`,
  );
}

/** `--var NAME=VALUE`. A value is read as its default is: text stays text, and anything else is JSON. */
export async function varArguments(manifest: Manifest, given: readonly string[] = []): Promise<JsonObject> {
  const defaults = overridableVars(manifest);
  const vars: [string, Json][] = [];
  for (const each of given) {
    const [name, text] = nameAndValue(each);
    if (!name) throw misuse(`--var takes NAME=VALUE, and got ${JSON.stringify(each)}.`);
    if (!Object.hasOwn(defaults, name))
      throw misuse(
        `The saga has no var "${name}". ${suggest(name, Object.keys(defaults), 'Declare it under "vars".')}`,
      );
    const isText = typeof defaults[name] === 'string' || defaults[name] === null;
    vars.push([name, isText ? text : await jsonArgument(`--var ${name}`, text)]);
  }
  return Object.fromEntries(vars);
}

export function answersIn(options: DriveOptions): Answers {
  return (['approve', 'reject', 'expire'] as const).flatMap((answer) =>
    (options[answer] ?? []).map((at) => ({ at, answer })),
  );
}

/** A flag that names no step would do nothing, and look as if it had. */
export function checkStepFlags(manifest: Manifest, options: DriveOptions): void {
  const gates = answersIn(options)
    .map(({ at }) => at)
    .filter((at) => at !== 'all' && at !== PLAN_PATH);
  const faults = (options.fail ?? []).map((fault) => parseFault(fault).step);
  for (const path of [...faults, ...gates]) {
    const { id } = parsePath(path);
    const step = findStep(manifest, id);
    if (!step)
      throw misuse(
        `The saga has no step "${id}". ${suggest(
          id,
          manifest.steps.map((each) => each.id),
        )}`,
      );
    if (faults.includes(path) && step.kind !== 'action')
      throw misuse(`"${id}" calls no action, so it cannot be made to fail. Name a step within it.`);
  }
}
