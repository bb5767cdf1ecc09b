import { PLAN_PATH } from '../../contract/manifest/paths';
import type { Actor, Choice } from '../../ledger/facts';
import type { Run } from '../../runtime/core/run';
import { locateRun } from '../../runtime/operate/backend';
import { decide } from '../../runtime/operate/decisions';
import * as operations from '../../runtime/operate/operations';
import { type ResolveRequest, resolve as resolveStepAs } from '../../runtime/operate/resolve';
import { signalRun } from '../../runtime/operate/signals';
import type { RunReport } from '../../view/report';
import { checkStepFlags, jsonArgument } from '../inputs';
import type { ActOptions } from '../options';
import type { Output } from '../output';
import { actorOn, openBackend } from './backends';
import { printRun } from './print-run';
import { answerOnStack } from './start-run';

type Outcomes = readonly RunReport['outcome'][];

const TURNED_BACK: Outcomes = ['rolled-back', 'mitigated'];

async function act(
  id: string,
  options: ActOptions,
  output: Output,
  wanted: Outcomes,
  action: (run: Run, actor: Actor) => Promise<operations.Acted>,
): Promise<void> {
  const backend = await openBackend(options, output);
  const run = await locateRun(backend, id, options.saga);
  checkStepFlags(run.manifest, options);
  const actor = await actorOn(backend, options);
  const { moot } = await backend.act(run, (acting) => action(acting, actor));
  await answerOnStack(backend, run, options);
  await printRun(backend, run, output, { where: options, wanted, moot });
}

export function answer(id: string, path: string, choice: Choice, options: ActOptions, output: Output): Promise<void> {
  const wanted: Outcomes = path === PLAN_PATH || choice === 'reject' ? TURNED_BACK : ['committed'];
  return act(id, options, output, wanted, (run, actor) => decide(run, { path, choice }, actor).then(() => ({})));
}

const OPERATIONS = {
  cancel: { action: operations.cancel, wanted: TURNED_BACK },
  undo: { action: operations.undo, wanted: TURNED_BACK },
  resume: { action: operations.resume, wanted: [...TURNED_BACK, 'committed'] },
  finish: { action: operations.finish, wanted: ['committed'] },
} as const;

export function operate(verb: keyof typeof OPERATIONS, id: string, options: ActOptions, output: Output): Promise<void> {
  return act(id, options, output, OPERATIONS[verb].wanted, OPERATIONS[verb].action);
}

export async function resolve(
  id: string,
  path: string,
  options: ActOptions & { as: ResolveRequest['as']; output?: string },
  output: Output,
): Promise<void> {
  const request = {
    path,
    as: options.as,
    output: options.output === undefined ? undefined : await jsonArgument('--output', options.output),
  };
  return act(id, options, output, [...TURNED_BACK, 'committed'], (run, actor) =>
    resolveStepAs(run, request, actor).then(() => ({})),
  );
}

export async function signal(
  id: string,
  name: string,
  options: ActOptions & { data?: string },
  output: Output,
): Promise<void> {
  const data = await jsonArgument('--data', options.data ?? 'null');
  return act(id, options, output, ['committed'], (run, actor) => signalRun(run, id, name, data, actor));
}
