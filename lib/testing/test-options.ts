import type { Json, JsonObject } from '../contract/data/json';
import { misuse } from '../contract/errors';
import { findStep } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import { PLAN_PATH, parsePath } from '../contract/manifest/paths';
import type { Choice } from '../ledger/facts';
import type { Answers } from '../local/answers';
import type { Converse } from '../model/converse';
import { type ScriptedReply, scriptedConverse } from '../model/scripted';
import { type Fault, parseFault } from '../runtime/core/faults';
import type { Fixtures } from '../simulate/stand-ins/fixtures';
import type { ActionOverrides } from '../simulate/subject';
import { suggest } from '../spec/diagnostic';

/** A text, `{ tool, input }`, `{ error: name }`, a value to answer as JSON, or a function in place of Converse. */
export type ModelReply = ScriptedReply | Converse;

/** What a test has a person say at a gate. With `expire`, nobody answers. */
export type GateAnswer = Choice | 'expire';

export interface TestSagaOptions {
  /** @default {} */
  readonly input?: unknown;
  /** Overrides the spec's `vars`. */
  readonly vars?: JsonObject;
  /** Functions in place of actions, by name. @default the real handlers; any other target answers with a stub */
  readonly actions?: ActionOverrides;
  /** As `--fail`: `['pay=CardDeclined', 'car:undo@after']`, or `{ pay: 'CardDeclined' }`. */
  readonly faults?: string | readonly (string | Fault)[] | Readonly<Record<string, string>>;
  /** By a step, `plan` or `all`: `{ ship: 'reject' }`. A name alone approves. @default the run waits at its gate */
  readonly approvals?: string | readonly string[] | Readonly<Record<string, GateAnswer | boolean>>;
  /** The data of the signals that come, by name. */
  readonly signals?: Readonly<Record<string, Json>>;
  /** What the model answers, in turn; the last reply repeats. @default no model, so a rollback uses the authored plan */
  readonly model?: ModelReply | readonly ModelReply[];
  /** Run no real handler: actions, signals, agents and the model answer as they do in `simulate`. @default false */
  readonly stubs?: boolean;
  /** Really call the `http` targets that point at loopback, in place of their stand-ins or stubs. @default false */
  readonly realHttp?: boolean;
  /** What stubs answer, as for `simulate`. @default fixtures.json beside the saga */
  readonly fixtures?: Fixtures | string;
  /** What the paths of a spec given as an object are relative to. @default the working directory */
  readonly directory?: string;
}

const ANSWERS: readonly string[] = ['approve', 'reject', 'expire', 'retry', 'skip', 'rollback'];

function checkStep(manifest: Manifest, option: string, path: string): void {
  const { id } = parsePath(path);
  if (findStep(manifest, id)) return;
  const ids = manifest.steps.map((step) => step.id);
  throw misuse(`"${option}" names "${id}", which is no step of the saga. ${suggest(id, ids)}`);
}

export function faultsIn(manifest: Manifest, given: TestSagaOptions['faults'] = []): Fault[] {
  const listed: readonly (string | Fault)[] =
    typeof given === 'string' || Array.isArray(given)
      ? [given].flat()
      : Object.entries(given).map(([place, error]) => `${place}=${error}`);
  const faults = listed.map((fault) => (typeof fault === 'string' ? parseFault(fault) : fault));
  for (const { step } of faults) checkStep(manifest, 'faults', step);
  return faults;
}

export function answersIn(manifest: Manifest, given: TestSagaOptions['approvals'] = []): Answers {
  const entries: [string, GateAnswer | boolean][] =
    typeof given === 'string' || Array.isArray(given)
      ? [given].flat().map((at: string) => [at, true])
      : Object.entries(given);
  return entries.map(([at, said]) => {
    if (at !== 'all' && at !== PLAN_PATH) checkStep(manifest, 'approvals', at);
    const answer = said === true ? 'approve' : said === false ? 'reject' : said;
    if (ANSWERS.includes(answer)) return { at, answer };
    throw misuse(`"approvals.${at}" is ${JSON.stringify(said)}. ${suggest(String(said), ANSWERS)}`);
  });
}

export function modelIn({ model }: TestSagaOptions): Converse | undefined {
  return model === undefined ? undefined : scriptedConverse(Array.isArray(model) ? model : [model]);
}
