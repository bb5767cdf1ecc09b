import { misuse } from '../../contract/errors';
import type { StartEnvelope } from '../../contract/events';
import { names } from '../../local/answers';
import type { Ports } from '../../runtime/core/ports';
import type { Run } from '../../runtime/core/run';
import { type Backend, sagasNamed } from '../../runtime/operate/backend';
import { decide } from '../../runtime/operate/decisions';
import { reportOf } from '../../view/report';
import { compileAndWarn } from '../check-files';
import { answersIn, checkStepFlags, jsonArgument, varArguments } from '../inputs';
import { checkModelFlags } from '../model/model-source';
import type { ActOptions } from '../options';
import type { Output } from '../output';
import { actorOn, openStack, openWorkspace } from './backends';
import { printRun } from './print-run';

export interface RunOptions extends ActOptions {
  readonly input?: string;
  readonly var?: string[];
  readonly requestedBy?: string;
  readonly correlationId?: string;
  readonly traceparent?: string;
  readonly again?: boolean;
}

/** On a stack, `--approve` and `--reject` are the caller's own decisions, made as each gate opens. */
export async function answerOnStack(backend: Backend, run: Run, options: ActOptions): Promise<void> {
  const answers = answersIn(options).toReversed();
  const tried = new Set<string>();
  while (options.stack !== undefined && answers.length > 0) {
    const open = (await reportOf(run)).waiting.filter(
      ({ path, gate, choices }) => choices.includes('approve') && !tried.has(`${path}/${gate}`),
    );
    const [next] = open.flatMap((gate) =>
      answers.filter(({ at }) => at === 'all' || names(at, gate.path)).map(({ answer }) => ({ gate, answer })),
    );
    if (!next || next.answer === 'expire') return;
    const request = { path: next.gate.path, gate: next.gate.gate, choice: next.answer };
    tried.add(`${request.path}/${request.gate}`);
    const actor = await actorOn(backend, options);
    await backend.act(run, (each) => decide(each, request, actor));
  }
}

export async function startRun(file: string | undefined, options: RunOptions, output: Output): Promise<void> {
  const saga = file === undefined ? undefined : compileAndWarn(file, output);
  if (saga) checkStepFlags(saga.manifest, options);
  const { requestedBy, correlationId, traceparent, again } = options;
  const envelope: StartEnvelope = {
    $saga: { requestedBy, correlationId, traceparent, again },
    input: await jsonArgument('--input', options.input ?? '{}'),
  };
  const printing = { where: options, wanted: ['committed'] } as const;

  if (options.stack !== undefined) {
    if (options.var) throw misuse("--var is for local runs. A stack's vars are set by its construct.");
    const stack = await openStack(options.stack, { ...options, fail: undefined });
    const sagas = await sagasNamed(stack, options.saga ?? saga?.manifest.saga);
    if (sagas.length > 1) throw misuse(`The stack has several sagas. Name the saga's file, or choose with --saga.`);
    const request = { ...envelope.$saga, requestedBy: requestedBy ?? (await stack.caller()), faults: options.fail };
    const { run, isDuplicate } = await stack.start(sagas[0] as Ports, { ...envelope, $saga: request });
    await answerOnStack(stack, run, options);
    return printRun(stack, run, output, { ...printing, isDuplicate });
  }

  if (!saga || file === undefined) throw misuse(`Name the saga's file: saga run saga.yaml --input '{}'.`);
  checkModelFlags(saga.manifest, options, output);
  const workspace = openWorkspace(options, output);
  const { run, isDuplicate } = await workspace.start(
    file,
    saga,
    envelope,
    await varArguments(saga.manifest, options.var),
  );
  return printRun(workspace, run, output, { ...printing, isDuplicate });
}
