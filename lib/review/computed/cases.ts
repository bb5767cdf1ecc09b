import { misuse } from '../../contract/errors';
import { FAULT_SYNTAX, parseFault } from '../../runtime/core/faults';
import { suggest } from '../../spec/diagnostic';
import { type Design, stepNamed } from '../design';
import { callsAction, type OutlineStep } from '../outline';

/** One way for a run to go, in the terms of `testSaga`. */
export interface FailureCase {
  readonly title: string;
  readonly kind: 'no-fault' | 'refusal' | 'lost-reply' | 'gate' | 'failing-undo' | 'asked';
  /** The step that it is about. */
  readonly step?: string;
  readonly faults: readonly string[];
  /** Gates that get another answer than yes. */
  readonly answers?: Readonly<Record<string, 'reject' | 'expire'>>;
}

export const NO_FAULT: FailureCase = { title: 'Nothing fails', kind: 'no-fault', faults: [] };

/** The failures without which a fallback would never run. */
function faultsToReach({ fallbackOf }: OutlineStep): string[] {
  if (!fallbackOf || !callsAction(fallbackOf.step)) return [];
  const { step, error } = fallbackOf;
  return [...faultsToReach(step), error ? `${step.id}=${error}` : step.id];
}

/** The ways in which one step can go wrong by itself. In a loop, `path` says at which item. */
export function failuresOf(step: OutlineStep, path = step.id): FailureCase[] {
  const { id, reversible, rejects } = step;
  const reach = faultsToReach(step);
  const base = { step: id, faults: reach };
  if (step.kind === 'signal')
    return [{ ...base, kind: 'gate', title: `The signal of ${id} never comes`, answers: { [id]: 'expire' } }];
  if (!callsAction(step)) return [];
  const cases: FailureCase[] = [];
  const [refusal] = rejects;
  if (refusal)
    cases.push({
      ...base,
      kind: 'refusal',
      title: `${path} is refused with ${refusal}`,
      faults: [...reach, `${path}=${refusal}`],
    });
  cases.push(
    reversible === 'none'
      ? { ...base, kind: 'refusal', title: `${path} keeps failing`, faults: [...reach, path] }
      : {
          ...base,
          kind: 'lost-reply',
          title: `${path} takes effect and its reply is lost`,
          faults: [...reach, `${path}@after`],
        },
  );
  if (step.isGated)
    cases.push({ ...base, kind: 'gate', title: `The gate of ${id} is rejected`, answers: { [id]: 'reject' } });
  return cases;
}

/** A double fault: `cause` starts a rollback, and this step's undo then fails too. */
export function withFailingUndo(cause: FailureCase, step: OutlineStep): FailureCase {
  const what = step.reversible === 'no' ? 'mitigation' : 'undo';
  const title = `${cause.title}, then the ${what} of ${step.id} fails`;
  return { ...cause, title, kind: 'failing-undo', step: step.id, faults: [...cause.faults, `${step.id}:undo`] };
}

/** Faults as `--fail` takes them, joined by commas; nothing if the text is anything else or names no such step. */
export function caseIn(design: Design, text: string): FailureCase | undefined {
  const faults = text.split(',').map((part) => part.trim());
  if (!faults.every((fault) => /^[\w$.[\]-]+(:undo)?(@after)?(=\S+)?$/.test(fault))) return undefined;
  const parsed = faults.map(parseFault);
  const steps = parsed.flatMap(({ step }) => stepNamed(design, step) ?? []).filter(callsAction);
  if (steps.length < faults.length) return undefined;
  const failing = steps.findLast((_step, index) => parsed[index]?.phase === 'do') ?? steps[0];
  return {
    title: faults.join(', '),
    kind: 'asked',
    step: failing?.id,
    faults: [...new Set([...faults, ...steps.flatMap(faultsToReach)])],
  };
}

/** What `--scenario` asks to trace. Words are traced only if they name one step; otherwise they are for the model. */
export function askedCase(design: Design, text: string, hasModel: boolean): FailureCase | undefined {
  const exact = caseIn(design, text);
  if (exact) return exact;
  const callers = design.outline.filter(callsAction).map(({ id }) => id);
  if (!/\s/.test(text.replace(/\s*,\s*/g, ',').trim())) {
    const wrong =
      text
        .split(',')
        .map((part) => parseFault(part.trim()).step)
        .find((name) => !caseIn(design, name)) ?? text;
    throw misuse(`${design.path} has no step "${wrong}" that calls an action. ${suggest(wrong, callers)}`);
  }
  const words = new Set(text.split(/[^\w-]+/));
  const named = callers.filter((id) => words.has(id) && id !== 'a');
  if (named.length === 1) return caseIn(design, `${named[0]}@after`);
  if (hasModel) return undefined;
  throw misuse(
    `Only a model can trace a failure in words. Add --bedrock, or write ${FAULT_SYNTAX}, such as ${callers[0] ?? 'pay'}@after.`,
  );
}
