import { misuse, SagaError } from '../../contract/errors';
import { parsePath } from '../../contract/manifest/paths';
import type { Phase } from '../../ledger/facts';
import type { CallAction } from './ports';

/** A failure put into every attempt of a step, of its undo or of its `find`. */
export interface Fault {
  /** A step's id or path. */
  readonly step: string;
  readonly phase: Phase;
  /** `after`: the action runs, and its reply is lost. */
  readonly when: 'before' | 'after';
  readonly error: string;
}

export const FAULT_SYNTAX = 'STEP[:undo|:find][@after][=ErrorName]';

export function parseFault(text: string): Fault {
  const [, step, phase = 'do', after, error = 'InjectedFault'] =
    /^([^:@=]+)(?::(undo|find))?(@after)?(?:=(.+))?$/.exec(text) ?? [];
  if (!step) throw misuse(`${JSON.stringify(text)} is not a fault. Write ${FAULT_SYNTAX}, such as pay=CardDeclined.`);
  return { step, phase: phase as Phase, when: after ? 'after' : 'before', error };
}

export function withFaults(call: CallAction, faults: readonly Fault[]): CallAction {
  return async (request) => {
    const { path, phase } = request.ref;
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
