import type * as z from 'zod';
import { isObject } from '../../contract/data/json';
import type { Validation } from '../../model/ask';
import { namesIn } from '../../spec/names';
import { sagaSchema } from '../../spec/schema';
import { canFail } from '../../spec/tree';
import { type Design, stepNamed } from '../design';
import {
  type AnalysisReply,
  analysisSchema,
  type FailureAnalysis,
  type FlowReply,
  flowSchema,
  type RecoveryReply,
  recoverySchema,
} from '../formats';
import { errorRuleOf } from '../on-error';
import { canOverlap } from '../outline';
import type { ContextDocument } from './briefing';

/** What a reply is held to. */
export interface Facts {
  readonly design: Design;
  readonly documents: readonly ContextDocument[];
  readonly analysis: FailureAnalysis['analysis'];
}

const STEP_FIELDS = [
  'step',
  'step_id',
  'failing_step',
  'steps',
  'affected_steps',
  'completed_steps',
  'in_flight_steps',
];

function exists({ design }: Facts, name: string): boolean {
  if (design.text === undefined) return stepNamed(design, name) !== undefined;
  // Prose has no ids, so a step must at least be named in the text's own words.
  const words =
    name
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  const text = design.text.toLowerCase();
  return words.some((word) => (word.length > 2 || words.length === 1) && text.includes(word));
}

/** Steps and documents that do not exist, wherever the reply names them. */
function* inventions(facts: Facts, value: unknown, path: string, field = ''): Iterable<string> {
  if (Array.isArray(value))
    for (const [index, item] of value.entries()) yield* inventions(facts, item, `${path}[${index}]`, field);
  else if (isObject(value))
    for (const [key, part] of Object.entries(value)) yield* inventions(facts, part, path ? `${path}.${key}` : key, key);
  if (typeof value !== 'string') return;
  if (field === 'cites' && !facts.documents.some(({ name }) => name === value))
    yield `${path}: there is no document ${JSON.stringify(value)}.`;
  // A recommendation may well name a step to add.
  const quoted =
    field === 'description' && !/^recommendations/.test(path)
      ? [...value.matchAll(/\bstep [`"']([\w.[\]-]+)[`"']/gi)].map((match) => match[1] as string)
      : [];
  for (const name of STEP_FIELDS.includes(field) ? [value] : quoted)
    if (!exists(facts, name)) yield `${path}: there is no step ${JSON.stringify(name)}.`;
}

function validator<T>(
  schema: z.ZodType<T>,
  wrapper: string,
  contradictions: (reply: T, facts: Facts) => Iterable<string>,
) {
  return (reply: unknown, facts: Facts): Validation<T> => {
    const { data, error } = schema.safeParse(isObject(reply) && isObject(reply[wrapper]) ? reply[wrapper] : reply, {
      reportInput: true,
    });
    if (error) {
      const got = (input: unknown): string =>
        input === undefined ? '' : `; got ${JSON.stringify(input).slice(0, 80)}`;
      return {
        problems: error.issues.map(
          ({ path, message, input }) => `${path.join('.') || 'The reply'}: ${message}${got(input)}.`,
        ),
      };
    }
    const problems = [...inventions(facts, data, ''), ...(facts.design.file ? contradictions(data, facts) : [])];
    return problems.length > 0 ? { problems } : { value: data };
  };
}

function* wronglyMissing({ design, analysis }: Facts, names: readonly string[]): Iterable<string> {
  const missing = analysis.compensation_completeness.missing_compensations.map(({ step_id }) => step_id);
  for (const step of names.flatMap((name) => stepNamed(design, name) ?? [])) {
    if (missing.includes(step.id) || (step.undos.length === 0 && step.reversible !== 'none')) continue;
    const fact = step.undos.length > 0 ? `it has ${step.undos.join(' or ')}` : 'it has no effect of its own';
    yield `Step "${step.id}" is listed under missing_compensations, but ${fact}. If that is not enough, say so in a finding.`;
  }
}

export const validateFlow = validator<FlowReply>(flowSchema, 'flow_review', function* (reply, facts) {
  if (reply.saga_name !== facts.design.name)
    yield `saga_name is ${JSON.stringify(reply.saga_name)}, and the saga is "${facts.design.name}".`;
  yield* wronglyMissing(
    facts,
    reply.compensation_logic_audit.missing_compensations.map(({ step }) => step),
  );
});

export const validateAnalysis = validator<AnalysisReply>(
  analysisSchema,
  'failure_analysis',
  function* ({ analysis }, facts) {
    const { design } = facts;
    const [said, known] = [analysis.compensation_completeness, facts.analysis.compensation_completeness];
    if (said.status !== known.status) yield `status is ${said.status}, and was computed as ${known.status}.`;
    if (Math.abs(said.coverage_percentage - known.coverage_percentage) > 1)
      yield `coverage_percentage is ${said.coverage_percentage}, and was computed as ${known.coverage_percentage}.`;
    yield* wronglyMissing(
      facts,
      said.missing_compensations.map(({ step_id }) => step_id),
    );
    for (const { scenario_id: id, failing_step, completed_steps } of analysis.partial_failure_scenarios) {
      const failing = stepNamed(design, failing_step);
      // A step with an undo can also fail while it is being undone, after later ones are complete.
      if (!failing || failing.undos.length > 0 || failing.within.length > 0 || failing.kind !== 'action') continue;
      for (const step of completed_steps.flatMap((name) => stepNamed(design, name) ?? []))
        if (
          step.position > failing.position &&
          !canOverlap(step, failing) &&
          !failing.spec.onError &&
          failing.spec.critical !== false
        )
          yield `In ${JSON.stringify(id)}, step "${step.id}" is completed, but it runs only after "${failing.id}".`;
    }
  },
);

export const validateRecovery = validator<RecoveryReply>(
  recoverySchema,
  'recovery_plan',
  function* (reply, { design }) {
    for (const each of reply.strategies) {
      const step = stepNamed(design, each.step_id);
      if (!step) continue;
      const { strategy, parameters } = each;
      const at = `The strategy "${strategy}" for step "${step.id}"`;
      const { error } = sagaSchema.safeParse({ saga: 'a', steps: [{ id: 'a', onError: [errorRuleOf(each)] }] });
      if (error) yield `${at} has parameters that "onError" does not take: ${JSON.stringify(parameters)}.`;
      if (strategy === 'retry' && !parameters.retry) yield `${at} needs parameters.retry.`;
      const isRejectsOnly = parameters.errors?.length && parameters.errors.every((name) => step.rejects.includes(name));
      if (parameters.retry && !step.isIdempotent && !isRejectsOnly)
        yield `${at} retries, but the step is not idempotent. Only its "rejects" may be retried.`;
      const canEscalate = step.kind !== 'tool' && canFail(step.kind);
      if (step.spec.do === undefined && (parameters.retry || (strategy === 'escalate' && !canEscalate)))
        yield `${at} needs a step that calls an action.`;
      if ((strategy === 'rollback' || strategy === 'compensate') && step.pastPivot && !step.isPivot)
        yield `${at} is impossible after the pivot.`;
      const groups = namesIn(design.file ?? step.file, step.file, 'approvers');
      if (parameters.notify !== undefined && !groups.includes(parameters.notify))
        yield `${at} notifies ${JSON.stringify(parameters.notify)}, which is no group of the saga.`;
    }
    for (const { step_id, action } of reply.compensating_actions) {
      const undos = stepNamed(design, step_id)?.undos ?? [];
      if (undos.length > 0 && !undos.some((undo) => action.includes(undo)))
        yield `Step "${step_id}" is compensated by ${undos.join(' or ')}, and not by ${JSON.stringify(action)}.`;
    }
  },
);
