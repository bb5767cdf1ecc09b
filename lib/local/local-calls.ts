import { SagaError } from '../contract/errors';
import type { Manifest } from '../contract/manifest';
import type { CallAction } from '../runtime/ports';
import { HandlerSandbox } from './handler-sandbox';

export interface LocalCalls {
  readonly call: CallAction;
  close(): Promise<void>;
}

/** How a local run reaches its actions' targets. Refuses, before anything runs, a saga with one that it cannot reach. */
export async function openLocalCalls(manifest: Manifest, directory: string): Promise<LocalCalls> {
  const sandbox = new HandlerSandbox(directory);
  try {
    await sandbox.load(manifest);
  } catch (error) {
    await sandbox.close();
    throw error;
  }
  const call: CallAction = (request) => {
    const { target } = request.action;
    if (target.kind !== 'handler')
      throw new SagaError('Saga.UnsupportedTarget', `A local run cannot call a ${target.kind} target.`);
    return sandbox.call(target, request);
  };
  return { call, close: () => sandbox.close() };
}
