import { isObject } from '../contract/data/json';
import { undoCalls } from '../contract/manifest/lookup';
import type { Manifest } from '../contract/manifest/manifest';

type Scalar = string | number;

/** Keys count too: a record may be keyed by id. */
function scalarsIn(value: unknown): Scalar[] {
  if (Array.isArray(value)) return value.flatMap(scalarsIn);
  if (isObject(value)) return Object.entries(value).flatMap(([key, part]) => [key, ...scalarsIn(part)]);
  return typeof value === 'string' || typeof value === 'number' ? [value] : [];
}

/** A number that stands alone in text, and is not a piece of an id, a date or a time. */
const NUMBER_IN_TEXT =
  /(?<![\p{L}\p{N}_]|[\p{L}\p{N}][-.]|\d[,:/])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\p{L}\p{N}_]|[-.][\p{L}\p{N}]|[,:/]\d)/gu;
const CONTINUES_BEFORE = /(?:[\p{L}\p{N}_]|[\p{L}\p{N}][-.])$/u;
const CONTINUES_AFTER = /^(?:[\p{L}\p{N}_]|[-.][\p{L}\p{N}])/u;

function numbersIn(scalar: Scalar): number[] {
  if (typeof scalar === 'number') return [scalar];
  return [...scalar.matchAll(NUMBER_IN_TEXT)].map(([text]) => Number(text.replaceAll(',', '')));
}

/** `ch_12` is in "charge ch_12 failed", and not in `ch_123`, which is another charge. */
function hasWhole(text: string, wanted: string): boolean {
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    const end = at + wanted.length;
    const isPiece =
      CONTINUES_BEFORE.test(text.slice(Math.max(0, at - 2), at)) || CONTINUES_AFTER.test(text.slice(end, end + 2));
    if (!isPiece) return true;
  }
  return false;
}

/** The values that a model may copy into a payload. */
export class Evidence {
  private readonly texts: Set<string>;
  private readonly numbers: Set<number>;

  constructor(...sources: unknown[]) {
    const scalars = [...new Set(scalarsIn(sources))].filter((scalar) => /\p{Nd}/u.test(String(scalar)));
    this.texts = new Set(scalars.map(String));
    this.numbers = new Set(scalars.flatMap(numbersIn));
  }

  /** The numbers, and the strings with a digit, that a payload has and the evidence does not. */
  ungrounded(payload: unknown): Scalar[] {
    return [...new Set(scalarsIn(payload))].filter((value) => !this.has(value));
  }

  private has(value: Scalar): boolean {
    if (typeof value === 'number') return this.numbers.has(value);
    if (!/\p{Nd}/u.test(value) || this.texts.has(value)) return true;
    // "12.50" is the amount 12.5, but "0012" is some id.
    if (/^-?(0|[1-9]\d{0,11})\.\d{1,4}$/.test(value) && this.numbers.has(Number(value))) return true;
    return [...this.texts].some((text) => hasWhole(text, value));
  }
}

/** What the author wrote. The compiler's own numbers, such as positions and default timeouts, ground nothing. */
export function writtenInSpec(manifest: Manifest): unknown[] {
  const steps = manifest.steps.map((step) => {
    const common = [step.name, step.description, step.when?.value];
    if (step.kind === 'loop') return [common, step.items.value];
    if (step.kind === 'agent') return [common, step.goal.value, step.with?.value, step.check?.value];
    if (step.kind === 'child') return [common, step.with?.value, step.input];
    if (step.kind !== 'action') return common;
    const reason = step.effect.kind === 'irreversible' ? step.effect.reason : undefined;
    const calls = [step.call, ...undoCalls(step)].map((call) => [call.with?.value, call.rejects, call.tolerates]);
    return [common, calls, reason, step.residue, step.check?.value, step.approval?.when?.value];
  });
  const actions = manifest.actions.map(({ name, description, input, blastRadius }) => [
    name,
    description,
    input,
    blastRadius,
  ]);
  return [manifest.saga, manifest.description, manifest.input, manifest.planner?.constraints, steps, actions];
}
