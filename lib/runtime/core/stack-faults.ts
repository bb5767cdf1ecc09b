import { Errors, messageOf, SagaError } from '../../contract/errors';
import type { ActionEvent } from '../../contract/events';
import { FIRST_ROUND, runRefIn } from '../../contract/events';
import type { Manifest } from '../../contract/manifest/manifest';
import { actionStepAt } from '../../contract/manifest/paths';
import { clip } from './failures';
import { FAULT_SYNTAX, type Fault, parseFault, withFaults } from './faults';
import type { CallAction, GuardRuntime, Runtime } from './ports';
import { openingOf, runOf } from './run';

// Faults on a deployed stack. They are asked for at the start, recorded in the opening, and obeyed only by functions
// that were deployed with `allowFaults`. Elsewhere no input and no fact can make a guard look for them.

const MAX_FAULTS = 20;

function refusal(message: string): SagaError {
  return new SagaError(Errors.invalidInput, clip(`${message} Nothing was started.`));
}

function faultIn(manifest: Manifest, text: string): Fault {
  let fault: Fault;
  try {
    fault = parseFault(text);
  } catch (error) {
    throw refusal(messageOf(error));
  }
  if (actionStepAt(manifest, fault.step)) return fault;
  throw refusal(`The fault ${JSON.stringify(text)} names no step that calls an action.`);
}

/** The faults that a start asks for. One that cannot have them is refused: without them it would act for real. */
export function admitFaults(ports: Runtime, manifest: Manifest, asked: unknown): string[] | undefined {
  if (asked === undefined) return undefined;
  if (!ports.allowsFaults)
    throw refusal('This stack does not take faults. On a test stack, deploy the Saga with "allowFaults: true".');
  if (!Array.isArray(asked) || asked.length > MAX_FAULTS || asked.some((text) => typeof text !== 'string'))
    throw refusal(`"faults" must list up to ${MAX_FAULTS} texts of the form ${FAULT_SYNTAX}.`);
  for (const text of asked) faultIn(manifest, text);
  return asked;
}

/** As in a local run, faults end once a person steps in: a retry at an escalation, or a later round, is free of them. */
export function withRunFaults(ports: GuardRuntime, event: ActionEvent): GuardRuntime {
  if (!ports.allowsFaults || ('of' in event && event.of.round > FIRST_ROUND)) return ports;
  const call: CallAction = async (request) => {
    const run = await runOf(ports, runRefIn(event));
    const { faults = [] } = await openingOf(run);
    const isFaulty = faults.length > 0 && (await run.ledger.readStep(request.context.step)).retakes.length === 0;
    return withFaults(ports.call, isFaulty ? faults.map(parseFault) : [])(request);
  };
  return { ...ports, call };
}
