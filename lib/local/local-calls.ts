import type { JsonObject } from '../contract/data/json';
import { Errors, messageOf, SagaError } from '../contract/errors';
import { isReachedLocally } from '../contract/manifest/kinds';
import type { Action, Manifest } from '../contract/manifest/manifest';
import { varsOfAction } from '../contract/manifest/vars';
import type { Store } from '../ledger/store';
import { boundName, resourceName } from '../runtime/values/target-settings';
import { targetCalls } from '../targets/call-target';
import { Sdk } from '../targets/sdk';
import { type ReadSecret, secretsManager } from '../targets/secrets';
import { HandlerSandbox, type HandlerTarget } from './handler-sandbox';
import type { LocalCall } from './in-flight';
import { keepJob } from './local-queue';
import { loadWithStandIns, STAND_IN_FILES } from './stand-ins';

export interface LocalCalls {
  readonly call: LocalCall;
  /** The actions that stand-ins answer for. */
  readonly standIns: readonly string[];
  close(): Promise<void>;
}

export interface LocalCallOptions {
  /** Call AWS under the user's own credentials, and leave the stand-ins aside. A queue has only its stand-in. */
  readonly realTargets?: boolean;
  /** Overrides of the saga's vars. */
  readonly vars?: JsonObject;
  /** Where a queue with no stand-in keeps its jobs. Without it, such a queue is refused. */
  readonly jobs?: Store;
  readonly warn?: (message: string) => void;
}

/** Where a local run finds a secret without asking AWS: `billing/api-key` is in SAGA_SECRET_BILLING_API_KEY. */
function secretVariable(name: string): string {
  return `SAGA_SECRET_${name.toUpperCase().replace(/[^A-Z0-9]+/g, '_')}`;
}

export async function secretFromEnvironment(name: string): Promise<string> {
  const secret = process.env[secretVariable(name)];
  if (!secret) throw new Error(`${secretVariable(name)} is not set.`);
  return secret;
}

/** Throws the reason why a local run cannot call a target that has no stand-in. */
async function checkReach({ target }: Action, sdk: Sdk, vars: JsonObject, realTargets: boolean): Promise<void> {
  if (target.kind === 'queue')
    throw new Error("A queue's worker can answer only a local run that a SagaClient started.");
  if ('secret' in target && target.secret !== undefined && !realTargets) {
    const variable = secretVariable(await resourceName(target.secret, vars));
    if (!process.env[variable]) throw new Error(`Its secret is read from ${variable}, which is not set.`);
  }
  if (!isReachedLocally(target, realTargets)) throw new Error('It would act on a real AWS account.');
  if (target.kind === 'aws') sdk.command({ ...target, parameters: {} });
  if (target.kind === 'stateMachine') await boundName(target.kind, target.machine, vars);
  if (target.kind === 'lambda') await boundName('lambda', target.function, vars);
}

async function refuseUnreachable(
  actions: Action[],
  sdk: Sdk,
  varsOf: (action: Action) => JsonObject[],
  realTargets: boolean,
): Promise<void> {
  const problems: string[] = [];
  let isQueueOnly = true;
  for (const action of actions) {
    await Promise.all(varsOf(action).map((vars) => checkReach(action, sdk, vars, realTargets))).catch((error) => {
      problems.push(`  ${action.name} (${action.target.kind}): ${messageOf(error)}`);
      isQueueOnly &&= action.target.kind === 'queue';
    });
  }
  if (problems.length === 0) return;
  const fix = `Export a handler of each name from ${STAND_IN_FILES[0]} beside the saga's file`;
  const or = realTargets || isQueueOnly ? '' : ', or pass --real-targets to use your own AWS credentials';
  throw new SagaError(
    Errors.unreachableTarget,
    ['Nothing was run, because a local run cannot call these actions:', ...problems, `${fix}${or}.`].join('\n'),
  );
}

/** How a local run reaches its actions' targets. Refuses, before anything runs, a saga with one that it cannot reach. */
export async function openLocalCalls(
  manifest: Manifest,
  directory: string,
  { realTargets = false, vars, jobs, warn }: LocalCallOptions = {},
): Promise<LocalCalls> {
  const sandbox = new HandlerSandbox(directory);
  const sdk = new Sdk(directory);
  const close = async (): Promise<void> => {
    sdk.close();
    await sandbox.close();
  };
  let standIns: Map<string, HandlerTarget>;
  try {
    standIns = await loadWithStandIns(sandbox, manifest, directory, realTargets);
    const others = manifest.actions.filter(
      ({ name, target }) => !standIns.has(name) && !(jobs && target.kind === 'queue'),
    );
    await refuseUnreachable(others, sdk, ({ name }) => varsOfAction(manifest, name, vars), realTargets);
  } catch (error) {
    await close();
    throw error;
  }
  if (standIns.size > 0) warn?.(`Stand-ins answer for ${[...standIns.keys()].join(', ')}.`);

  const readSecret: ReadSecret = async (name, signal) =>
    realTargets && !process.env[secretVariable(name)] ? secretsManager(sdk)(name, signal) : secretFromEnvironment(name);
  const callTarget = targetCalls(sdk, {
    readSecret,
    callMcp: async (...call) => {
      const { callMcp } = await import('../targets/mcp/call.js');
      const { commandsIn } = await import('../targets/mcp/command.js');
      return callMcp(...call, commandsIn(directory));
    },
  });
  const call: LocalCall = (request, sending) => {
    const { name, target } = request.action;
    const handler = target.kind === 'handler' ? target : standIns.get(name);
    if (handler) return sandbox.call(handler, request, sending);
    if (jobs && target.kind === 'queue') return keepJob(jobs, request);
    // A run that opened under an earlier file may name an action that was not checked above.
    if (!isReachedLocally(target, realTargets))
      throw new SagaError(Errors.unreachableTarget, `${name} has no stand-in.`);
    sending();
    return callTarget(request);
  };
  return { call, standIns: [...standIns.keys()], close };
}
