import { readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { messageOf, SagaError } from '../contract/errors';
import { type Briefing, briefingOf } from '../planner/briefing';
import { parseFault } from '../runtime/core/faults';
import { readText } from '../spec/load';
import { rehearse } from './rehearse';

const fields = z.record(z.string(), z.json());

/** `manual` and `remains` are the two ways to leave a step without running anything. */
const answer = z.union([
  z.enum(['manual', 'remains']),
  z.strictObject({ action: z.string(), payload: fields.optional() }),
]);

const writtenCase = z.strictObject({
  name: z.string(),
  kind: z.string().default('other'),
  why: z.string().optional(),
  input: z.json().default({}),
  outputs: fields.default({}),
  fail: z.string(),
  expect: z.record(z.string(), answer).default({}),
});

const caseFile = z.strictObject({
  labels: z.string().default('unstated'),
  saga: z.union([z.string(), fields]),
  scenarios: z.array(writtenCase).min(1),
});

export type Expected = z.infer<typeof answer>;

/** A failure, and the right answer at each step where a valid plan could give a wrong one. */
export interface Case extends Pick<z.infer<typeof writtenCase>, 'name' | 'kind' | 'why' | 'expect'> {
  /** Who decided what is right. */
  readonly labels: string;
  readonly briefing: Briefing;
}

export function shippedCaseFiles(): string[] {
  const folder = join(__dirname, 'cases');
  return readdirSync(folder)
    .sort()
    .map((name) => join(folder, name));
}

function unusable(file: string, message: string): SagaError {
  return new SagaError('Saga.InvalidScenario', `${file}: ${message}`);
}

function readFile(file: string): z.infer<typeof caseFile> {
  const text = readText(file);
  try {
    return caseFile.parse(parse(text, { merge: true }));
  } catch (error) {
    throw unusable(
      file,
      error instanceof z.ZodError ? `This is not a file of cases.\n${z.prettifyError(error)}` : messageOf(error),
    );
  }
}

async function casesIn(file: string): Promise<Case[]> {
  const { labels, saga: spec, scenarios: written } = readFile(file);
  const directory = dirname(file);
  const saga = typeof spec === 'string' ? resolve(directory, spec) : spec;
  const loaded: Case[] = [];
  for (const { name, kind, why, input, outputs, fail, expect } of written) {
    const situation = await rehearse(saga, { input, directory, fixtures: outputs, faults: [parseFault(fail)] }).catch(
      (error) => {
        throw error instanceof SagaError ? unusable(file, `In "${name}": ${error.message}`) : error;
      },
    );
    const paths = situation.authored.entries.map(({ path }) => path);
    const stray = Object.keys(expect).find((path) => !paths.includes(path));
    if (stray)
      throw unusable(
        file,
        `"${name}" expects something of "${stray}", but its steps to undo are: ${paths.join(', ') || 'none'}.`,
      );
    loaded.push({ name, kind, why, expect, labels, briefing: briefingOf(situation) });
  }
  return loaded;
}

/** Plays every case up to its failure, so that a broken file is refused before any model is paid. */
export async function loadCases(files: readonly string[]): Promise<Case[]> {
  const cases: Case[] = [];
  for (const file of files) {
    for (const each of await casesIn(file)) {
      if (cases.some(({ name }) => name === each.name))
        throw unusable(file, `Two cases are named "${each.name}". Rename one.`);
      cases.push(each);
    }
  }
  return cases;
}
