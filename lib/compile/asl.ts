import type { Json } from '../contract/data/json';
import { digest } from '../contract/data/keys';
import type { Route } from '../contract/routes';

// The part of the Amazon States Language, with JSONata, that the compiler emits.

export interface Retrier {
  readonly ErrorEquals: readonly string[];
  readonly MaxAttempts: number;
  readonly IntervalSeconds?: number;
  readonly BackoffRate?: number;
  readonly MaxDelaySeconds?: number;
  readonly JitterStrategy?: 'FULL';
}

export interface Catcher {
  readonly ErrorEquals: readonly string[];
  readonly Next: string;
  readonly Output?: Json;
}

export interface ChoiceRule {
  readonly Condition: string;
  readonly Next: string;
  readonly Output?: Json;
}

export interface State {
  readonly Type: 'Task' | 'Choice' | 'Wait' | 'Pass' | 'Map' | 'Parallel' | 'Succeed' | 'Fail';
  readonly Resource?: string;
  readonly Arguments?: Json;
  readonly TimeoutSeconds?: number;
  readonly HeartbeatSeconds?: number;
  readonly Seconds?: number | string;
  readonly Items?: string;
  readonly ItemSelector?: Json;
  readonly MaxConcurrency?: number | string;
  readonly ItemProcessor?: Flow;
  readonly Branches?: readonly Flow[];
  readonly Choices?: readonly ChoiceRule[];
  readonly Default?: string;
  readonly Retry?: readonly Retrier[];
  readonly Catch?: readonly Catcher[];
  readonly Output?: Json;
  readonly Next?: string;
  readonly End?: true;
  readonly Error?: string;
  readonly Cause?: string;
}

export interface Flow {
  readonly StartAt: string;
  readonly States: Record<string, State>;
}

export interface Definition extends Flow {
  readonly Comment: string;
  readonly QueryLanguage: 'JSONata';
}

/** `source` is always the compiler's own text. What users write is data, and is evaluated in the guard. */
export function expression(source: string): string {
  return `{% ${source} %}`;
}

export const INPUT = expression('$states.input');
export const RESULT = expression('$states.result');
export const PAYLOAD = expression('$states.result.Payload');
export const ERROR_OUTPUT = expression('$states.errorOutput');
export const RETRY_COUNT = expression('$states.context.State.RetryCount');

/** Ends the `Resource` of a Task that waits for its token to be answered. */
export const TOKEN_SUFFIX = '.waitForTaskToken';

export function field(name: string): string {
  return expression(`$states.input.${name}`);
}

const MAX_NAME_CHARS = 80;

export function stateName(...words: readonly string[]): string {
  const name = words.join(' ');
  return name.length <= MAX_NAME_CHARS ? name : `${name.slice(0, MAX_NAME_CHARS - 9)} ${digest(name).slice(0, 8)}`;
}

/** `States.ALL` is documented to miss an oversized payload, and must stand alone. */
export function catchAll(next: string, output: Json): Catcher[] {
  return ['States.DataLimitExceeded', 'States.ALL'].map((error) => ({
    ErrorEquals: [error],
    Next: next,
    Output: output,
  }));
}

/** Waits as long as the state before it said, and goes back to the Choice with the route that was put off. */
export function quietState(choice: string): State {
  const Output = expression("$merge([$states.input, {'route': $states.input.quiet.route}])");
  return { Type: 'Wait', Seconds: field('quiet.seconds'), Output, Next: choice };
}

export function routeIs(route: Route): string {
  return expression(`$states.input.route = '${route}'`);
}

/** A definition as text, with each function's placeholder replaced by what `nameOf` makes of it. */
export function definitionText(definition: Definition, nameOf: (placeholder: string) => string): string {
  return JSON.stringify(definition, (key, value) => (key === 'FunctionName' ? nameOf(value) : value));
}
