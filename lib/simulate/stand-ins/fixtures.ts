import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, type Json } from '../../contract/data/json';
import { messageOf, misuse } from '../../contract/errors';
import type { Manifest } from '../../contract/manifest/manifest';
import { parsePath } from '../../contract/manifest/paths';
import { parseOutsideJson } from '../../runtime/core/outside-json';
import { suggest } from '../../spec/diagnostic';
import { readText } from '../../spec/text/read-text';
import type { Subject } from '../subject';

/** Outputs by a step's path or id, an action's name or a signal's name. */
export type Fixtures = Readonly<Record<string, Json>>;

const FIXTURES_FILE = 'fixtures.json';

function readFixtures(path: string): Fixtures {
  const text = readText(path);
  let problem = 'It is not an object';
  try {
    const value: unknown = parseOutsideJson(text);
    if (isObject(value)) return value;
  } catch (error) {
    problem = messageOf(error);
  }
  throw misuse(`${path} cannot be used: ${problem}. Write outputs by step, as in {"pay": {"id": "p1"}}.`);
}

function checkFixtures(manifest: Manifest, fixtures: Fixtures): void {
  const known = [
    ...manifest.steps.flatMap((step) => (step.kind === 'signal' ? [step.id, step.signal] : step.id)),
    ...manifest.actions.map((action) => action.name),
  ];
  const stray = Object.keys(fixtures).find((name) => !known.includes(name) && !known.includes(parsePath(name).id));
  if (stray === undefined) return;
  throw misuse(
    `The fixture ${JSON.stringify(stray)} names no step, action or signal of the saga. ${suggest(stray, known)}`,
  );
}

export function fixturesFor({ manifest, directory }: Subject, given?: Fixtures | string): Fixtures {
  const beside = join(directory, FIXTURES_FILE);
  // The file beside a saga may serve its neighbours too, so its names are not checked.
  if (given === undefined) return existsSync(beside) ? readFixtures(beside) : {};
  const fixtures = typeof given === 'string' ? readFixtures(given) : given;
  checkFixtures(manifest, fixtures);
  return fixtures;
}
