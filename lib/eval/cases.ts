import { readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';
import { messageOf, misuse, SagaError } from '../contract/errors';
import { type Briefing, briefingOf, type Situation } from '../planner/briefing';
import { parseFault } from '../runtime/core/faults';
import { suggest } from '../spec/diagnostic';
import type { SpecInput } from '../spec/load';
import { readText } from '../spec/text/read-text';
import { rehearse } from './rehearse';

const fields = z.record(z.string(), z.json());

const chosen = z.strictObject({ action: z.string(), payload: fields.optional() });

/** `manual`, `remains` and `covered` are the ways to deal with a step without running anything for it. */
const answer = z.union([z.enum(['manual', 'remains', 'covered']), chosen]);

const writtenCase = z.strictObject({
  name: z.string(),
  kind: z.string().default('other'),
  why: z.string().optional(),
  input: z.json().default({}),
  outputs: fields.default({}),
  fail: z.string(),
  tried: z.record(z.string(), chosen).default({}),
  unavailable: z.array(z.string()).default([]),
  expect: z.record(z.string(), answer).default({}),
});

const caseFile = z.strictObject({
  labels: z.string().default('unstated'),
  saga: z.union([z.string(), fields]),
  scenarios: z.array(writtenCase).min(1),
});

export type Expected = z.infer<typeof answer>;

/** A failure, and the right answer at each step where a valid plan could give a wrong one. */
export interface Case extends Pick<WrittenCase, 'name' | 'kind' | 'why' | 'expect'> {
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

type WrittenCase = z.infer<typeof writtenCase>;

async function situationOf(saga: SpecInput, directory: string, written: WrittenCase): Promise<Situation> {
  const { input, outputs: fixtures, fail, unavailable: removed } = written;
  const tried = Object.entries(written.tried);
  const faults = [fail, ...tried.map(([path]) => `${path}:undo=TimeoutError`)].map(parseFault);
  const decisions = tried.map(([step_id, { action, payload = {} }]) => ({ step_id, tool_name: action, payload }));
  const earlier = tried.length > 0 ? decisions : undefined;
  const situation = await rehearse(saga, { input, directory, fixtures, faults, earlier, removed });
  const { manifest, state } = situation;
  const names = manifest.actions.map(({ name }) => name);
  const unknown = removed.find((name) => !names.includes(name));
  if (unknown) throw misuse(`"unavailable" has "${unknown}", which is no action. ${suggest(unknown, names)}`);
  const untried = tried.find(([path, { action }]) => state.steps.get(path)?.undos.at(-1)?.begin.action !== action);
  if (!untried) return situation;
  const why =
    state.rounds[0]?.plan?.modelProblem ?? 'The saga needs a planner, and a first round must reach that step.';
  throw misuse(`"tried" has ${untried[1].action} for "${untried[0]}", which a first round did not run. ${why}`);
}

async function casesIn(file: string): Promise<Case[]> {
  const { labels, saga: spec, scenarios: written } = readFile(file);
  const directory = dirname(file);
  const saga = typeof spec === 'string' ? resolve(directory, spec) : spec;
  const loaded: Case[] = [];
  for (const each of written) {
    const { name, kind, why, expect } = each;
    const situation = await situationOf(saga, directory, each).catch((error) => {
      throw error instanceof SagaError ? unusable(file, `In "${name}": ${error.message}`) : error;
    });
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
