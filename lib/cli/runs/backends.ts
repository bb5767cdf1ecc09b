import { userInfo } from 'node:os';
import { keepMail } from '../../approvals/local-mail';
import type { StackBackend } from '../../client/stack-backend';
import { parseDuration } from '../../contract/data/durations';
import { misuse } from '../../contract/errors';
import type { Actor } from '../../ledger/facts';
import { Workspace } from '../../local/workspace';
import { parseFault } from '../../runtime/core/faults';
import type { Backend } from '../../runtime/operate/backend';
import { answersIn } from '../inputs';
import { modelSourceIn, plannerConverse } from '../model/model-source';
import type { ActOptions, DriveOptions } from '../options';
import type { Output } from '../output';

export function openWorkspace(options: DriveOptions, output: Output): Workspace {
  const model = modelSourceIn(options);
  return new Workspace(options.state ?? '.saga', {
    converse: plannerConverse(model),
    model,
    realTargets: options.realTargets,
    faults: options.fail?.map(parseFault),
    answers: answersIn(options),
    waitMs: waitMsIn(options),
    notify: (notice, ports) => keepMail(notice, ports, options.state),
    warn: (message) => output.note(message),
  });
}

export function waitMsIn({ wait = '5m' }: DriveOptions): number {
  const waitMs = parseDuration(wait);
  if (waitMs === undefined) throw misuse(`--wait takes a duration such as 30s or 5m, and got ${JSON.stringify(wait)}.`);
  return waitMs;
}

export async function openStack(stack: string, options: DriveOptions): Promise<StackBackend> {
  const waitMs = waitMsIn(options);
  if (options.fail)
    throw misuse('On a stack, faults are given when the run starts: saga run --stack NAME --fail STEP.');
  const { StackBackend } = await import('../../client/stack-backend.js');
  return new StackBackend(stack, waitMs);
}

export async function openBackend(options: DriveOptions, output: Output): Promise<Backend> {
  return options.stack === undefined ? openWorkspace(options, output) : openStack(options.stack, options);
}

/** An act on a stack returns at once. A local run goes on only while it is driven, so there it still waits. */
export function openBackendNotFollowing(options: DriveOptions, output: Output): Promise<Backend> {
  return openBackend(options.stack === undefined ? options : { ...options, wait: '0s' }, output);
}

function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name.
    return 'the local operator';
  }
}

export async function actorOn(backend: Backend, { by, reason }: ActOptions): Promise<Actor> {
  return { by: (await backend.caller?.()) ?? by ?? localUser(), via: 'cli', reason };
}
