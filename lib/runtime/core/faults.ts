import { misuse, SagaError } from '../../contract/errors';
import { parsePath } from '../../contract/manifest/paths';
import type { CallAction } from './ports';

/** A failure put into every attempt of a step, or of its undo. */
export interface Fault {
  /** A step's id or path. */
  readonly step: string;
  readonly phase: 'do' | 'undo';
  /** `after`: the action runs, and its reply is lost. */
  readonly when: 'before' | 'after';
  readonly error: string;
}

export const FAULT_SYNTAX = 'STEP[:undo][@after][=ErrorName]';

export function parseFault(text: string): Fault {
  const [, step, undo, after, error = 'InjectedFault'] = /^([^:@=]+)(:undo)?(@after)?(?:=(.+))?$/.exec(text) ?? [];
  if (!step) throw misuse(`${JSON.stringify(text)} is not a fault. Write ${FAULT_SYNTAX}, such as pay=CardDeclined.`);
  return { step, phase: undo ? 'undo' : 'do', when: after ? 'after' : 'before', error };
}

export function withFaults(call: CallAction, faults: readonly Fault[]): CallAction {
  return async (request) => {
    const { step: path, undoing } = request.context;
    const phase = undoing ? 'undo' : 'do';
    const fault = faults.find(
      (each) => each.phase === phase && (each.step === path || each.step === parsePath(path).id),
    );
    if (!fault) return call(request);
    if (fault.when === 'after') await call(request);
    throw new SagaError(
      fault.error,
      fault.when === 'after' ? 'The reply was lost (injected fault).' : 'Injected fault.',
    );
  };
}
