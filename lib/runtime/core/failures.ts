import { isObject, type Json, type JsonObject } from '../../contract/data/json';
import { Errors, type Failure, GATE_REFUSALS, SagaError, Steering, StepFailed } from '../../contract/errors';
import type { Caught, CaughtError } from '../../contract/events';
import { indicesAt } from '../../contract/events';
import { MAX_MESSAGE_CHARS } from '../../contract/limits';
import { findStep } from '../../contract/manifest/lookup';
import type { ErrorRule, Manifest } from '../../contract/manifest/manifest';
import { pathOf } from '../../contract/manifest/paths';

export function clip(message: string): string {
  return message.length > MAX_MESSAGE_CHARS ? `${message.slice(0, MAX_MESSAGE_CHARS)}…` : message;
}

function parsed(text: Json | undefined): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(String(text));
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A Lambda's own message, out of the Cause that wraps it. */
export function causeMessage(cause: string): string {
  return String(parsed(cause)?.errorMessage ?? cause);
}

function failureFrom(manifest: Manifest, id: string | null, indices: number[], caught: CaughtError): Failure {
  const cause = parsed(caught.Cause);
  if (caught.Error === Steering.blockFailed && cause) {
    const inner = cause as unknown as Pick<Caught, 'step' | 'error'> & { indices: number[] };
    return failureFrom(manifest, inner.step, inner.indices, inner.error);
  }
  // A Lambda's error arrives wrapped in `errorMessage`; a token's answer does not.
  const told = caught.Error === Steering.stepFailed ? (parsed(cause?.errorMessage) ?? cause) : undefined;
  if (typeof told?.error === 'string') return told as unknown as Failure;
  const step = id === null ? undefined : findStep(manifest, id);
  return {
    step: step ? pathOf(step, indices) : null,
    error: caught.Error ?? 'States.TaskFailed',
    message: clip(causeMessage(caught.Cause ?? '')),
  };
}

/** The failure behind what a Catch caught, be it the guard's own word or Step Functions'. */
export function failureOf(manifest: Manifest, { at, step, error }: Caught): Failure {
  return failureFrom(manifest, step, indicesAt(at), error);
}

export function stepFailed(step: string | null, error: string, message: string): StepFailed {
  return new StepFailed({ step, error, message: clip(message) });
}

/** Turns a failed expression into its step's failure; trying it again would change nothing. */
export async function blaming<T>(step: string | null, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isExpression = error instanceof SagaError && error.name === Errors.expressionFailed;
    throw isExpression ? stepFailed(step, error.name, error.message) : error;
  }
}

export interface NamedError {
  readonly error?: string;
  readonly code?: string;
  readonly alias?: string;
}

export function isListed(names: readonly string[], { error, code, alias }: NamedError): boolean {
  return names.some((name) => name === error || name === code || name === alias);
}

/** The index of the first rule that matches, or -1. */
export function ruleIndex(rules: readonly ErrorRule[], named: NamedError): number {
  return rules.findIndex((rule) => (rule.errors ? isListed(rule.errors, named) : !isListed(GATE_REFUSALS, named)));
}
