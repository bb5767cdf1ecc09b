import { awaitsExecution } from '../contract/manifest/jobs';
import { agentsOf, alarmedPeople } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';
import type { Diagnostic } from '../spec/diagnostic';
import { MAX_STEPS } from '../spec/limits';
import type { SagaFile } from '../spec/tree';
import type { Definition } from './asl';
import { type Budget, MAX_HISTORY_EVENTS } from './budget';

/** A saga's worst case against the limits of AWS. */
export interface Size {
  readonly historyEvents: number;
  readonly definitionBytes: number;
  readonly resources: number;
}

const MAX_DEFINITION_BYTES = 1024 * 1024;
/** What a function's ARN adds to the placeholder that stands for it. */
const ARN_BYTES = 110;
const MAX_RESOURCES = 500;
/** A function, its role and its policy. */
const RESOURCES_PER_ACTION = 3;
/** The machine, its role and its policy. */
const RESOURCES_OF_EXPRESS = 3;
const RESOURCES_PER_SAGA = 76;
/** A function, its route and the stack's API. */
const RESOURCES_FOR_CALLBACKS = 9;
/** A function and its rule. */
const RESOURCES_FOR_EXECUTIONS = 5;

export function resourcesOf(manifest: Manifest): number {
  const subscriptions = Object.values(manifest.approvers).reduce((sum, people) => sum + 1 + people.length, 0);
  const homes = manifest.actions.map(({ name, target, sharesFunction }) =>
    sharesFunction && target.kind === 'handler' ? `module ${target.module}` : name,
  );
  const functions = new Set(homes).size + Math.min(1, agentsOf(manifest).length);
  const jobs =
    (manifest.actions.some(({ callback }) => callback) ? RESOURCES_FOR_CALLBACKS : 0) +
    (manifest.actions.some(awaitsExecution) ? RESOURCES_FOR_EXECUTIONS : 0);
  return (
    RESOURCES_PER_SAGA +
    (manifest.express ? RESOURCES_OF_EXPRESS : 0) +
    RESOURCES_PER_ACTION * functions +
    subscriptions +
    alarmedPeople(manifest).size +
    jobs
  );
}

/** Counted without expanding: a few small files can include each other into millions of steps. */
export function expandedSteps(file: SagaFile, counted = new Map<SagaFile, number>()): number {
  const count =
    counted.get(file) ??
    file.steps.reduce(
      (sum, step) =>
        sum + 1 + (step.spec.agent?.tools.length ?? 0) + (step.child ? expandedSteps(step.child, counted) : 0),
      0,
    );
  counted.set(file, count);
  return count;
}

export function tooManySteps(file: SagaFile, count: number): Diagnostic | undefined {
  if (count <= MAX_STEPS) return undefined;
  const message = `With the sagas that it includes, this has ${count} steps; the limit is ${MAX_STEPS}. Turn repeated steps into a forEach, or split the saga.`;
  return file.source.diagnose(['steps'], 'too-large', 'error', message);
}

export function sizeProblems(file: SagaFile, budget: Budget, size: Size, definition: Definition): Diagnostic[] {
  const problems: Diagnostic[] = [];
  const refuse = (id: string | undefined, message: string): void => {
    const step = file.byId.get(id ?? '');
    problems.push(file.source.diagnose(step ? [...step.path, 'id'] : ['steps'], 'too-large', 'error', message));
  };
  if (budget.forwardEvents > MAX_HISTORY_EVENTS) {
    const id = budget.dearest.loops[0] ?? budget.dearest.id;
    refuse(
      id,
      `At worst a run takes ${budget.forwardEvents} history events, and Step Functions ends it at ${MAX_HISTORY_EVENTS}. "${id}" takes the most: lower its ${budget.dearest.kind === 'agent' ? 'maxTurns, maxCalls' : 'maxItems, maxPolls'} or retry attempts, or split the work over several runs.`,
    );
  }
  const deployedBytes =
    size.definitionBytes + ARN_BYTES * (JSON.stringify(definition).split('"FunctionName"').length - 1);
  if (deployedBytes > MAX_DEFINITION_BYTES) {
    refuse(
      undefined,
      `The state machine's definition would be about ${deployedBytes} bytes, and Step Functions allows ${MAX_DEFINITION_BYTES}. Turn repeated steps into a forEach, or split the saga.`,
    );
  }
  if (size.resources > MAX_RESOURCES) {
    refuse(
      undefined,
      `The stack would have about ${size.resources} resources, and CloudFormation allows ${MAX_RESOURCES}. Each action takes ${RESOURCES_PER_ACTION}: let steps share actions, or split the saga.`,
    );
  }
  return problems;
}
