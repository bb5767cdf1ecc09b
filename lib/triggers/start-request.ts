import type { SFNClient } from '@aws-sdk/client-sfn';
import { startOnce } from '../client/start-once';
import { byteSize, isObject, type Json, own } from '../contract/data/json';
import { Errors, SagaError, START_REFUSALS } from '../contract/errors';
import type { TriggerSettings } from '../contract/integrations';
import { MAX_DEPTH, MAX_KEY_CHARS, MAX_RESULT_BYTES } from '../contract/limits';
import { parseOutsideJson } from '../runtime/core/outside-json';
import type { Ports } from '../runtime/core/ports';
import type { Started } from '../runtime/operate/backend';

export interface TriggerPorts extends Ports {
  readonly sfn: SFNClient;
  readonly stateMachine: string;
}

/** What a caller says of itself. */
export interface CallerContext {
  readonly correlationId?: string;
  readonly traceparent?: string;
  readonly requestedBy?: string;
}

/** A message, an event or a request, out of its envelopes. */
export interface StartRequest {
  /** The same on each delivery. */
  readonly id: readonly string[];
  readonly content: Json;
  readonly caller: CallerContext;
}

const REFUSALS: readonly string[] = [...START_REFUSALS, Errors.inputTooLarge];

/** Whether the start is known to have opened no run, for a cause that its sender may be told. */
export function isStartRefusal(error: unknown): error is SagaError {
  return error instanceof SagaError && REFUSALS.includes(error.name);
}

export function invalid(message: string): SagaError {
  return new SagaError(Errors.invalidInput, message);
}

/** Refuses what would not reach the run as it was written. */
function checkValue(value: Json, depth = 0): void {
  if (typeof value === 'number' && !Number.isFinite(value))
    throw invalid('The input has a number that is too large for a double. Write it as text.');
  if (typeof value !== 'object' || value === null) return;
  if (depth === MAX_DEPTH) throw invalid(`The input nests more than ${MAX_DEPTH} levels deep. Flatten it.`);
  for (const part of Object.values(value)) checkValue(part, depth + 1);
}

/** The parser's own message stays out, because it quotes data that may be sensitive. */
export function readJson(text: string, what: string): Json {
  try {
    return parseOutsideJson(text);
  } catch (error) {
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    throw invalid(`${what} is not JSON${position ? `, from character ${Number(position) + 1}` : ''}.`);
  }
}

/** The fields of a `CallerContext` that `read` has a text for. */
export function callerIn(read: (name: keyof CallerContext) => unknown): CallerContext {
  const names = ['correlationId', 'traceparent', 'requestedBy'] as const;
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = read(name);
      return typeof value === 'string' && value !== '' ? [[name, value.slice(0, MAX_KEY_CHARS)]] : [];
    }),
  );
}

function inputOf(content: Json, fields: readonly string[]): Json {
  const input = fields.reduce<Json | undefined>(
    (part, field) => (isObject(part) ? own(part, field) : undefined),
    content,
  );
  if (input === undefined) throw invalid(`There is nothing at ${['$', ...fields].join('.')} to be the input.`);
  checkValue(input);
  const bytes = byteSize(input);
  if (bytes <= MAX_RESULT_BYTES) return input;
  throw new SagaError(
    Errors.inputTooLarge,
    `The input has ${bytes} bytes, and the limit is ${MAX_RESULT_BYTES}. Pass a reference to the data.`,
  );
}

export async function startFor(
  ports: TriggerPorts,
  { inputAt, again }: TriggerSettings,
  { id, content, caller }: StartRequest,
  deadlineAtMs: number,
): Promise<Started> {
  const envelope = { $saga: { ...caller, again }, input: inputOf(content, inputAt) };
  const started = await startOnce(ports, ports.sfn, ports.stateMachine, envelope, { id, deadlineAtMs });
  const { id: run, correlationId } = started.run.ref;
  ports.log({ event: 'triggered', run, correlationId, by: id[0], duplicate: started.isDuplicate });
  return started;
}
