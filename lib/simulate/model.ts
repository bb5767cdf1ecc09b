import { SagaError } from '../contract/errors';
import { converseReply } from '../local/scripted-model';
import type { Converse } from '../model/converse';
import type { Run } from '../runtime/run';
import { planFor } from './planner-stand-in';
import type { FaultKind } from './scenario';
import type { Stage } from './stage';

const PLANNER_FAULTS: readonly FaultKind[] = ['absent', 'invalid', 'invalid-once', 'drops', 'swaps'];
const NONSENSE = 'I would rather not say.';

/** Stands in for Bedrock: it answers by the rules, unless a scenario says otherwise. */
export function standInModel(stage: Stage): Converse {
  return async () => {
    const run = (await stage.run()) as Run;
    const fault = stage.injector.visit('model:planner', PLANNER_FAULTS);
    stage.trace.add({ is: 'model', isValid: fault === undefined });
    if (fault === 'absent') throw new SagaError('ServiceUnavailableException', 'A simulated outage.');
    if (fault === 'invalid' || fault === 'invalid-once') return converseReply(NONSENSE, '');
    return converseReply(await planFor(run, fault as 'drops' | 'swaps' | undefined), '');
  };
}
