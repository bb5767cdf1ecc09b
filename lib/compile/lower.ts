import { DAY_MS } from '../contract/data/durations';
import type { JsonObject } from '../contract/data/json';
import type { Manifest } from '../contract/manifest/manifest';
import { longForm, retiredActions, verifications } from '../spec/calls';
import { durationMs } from '../spec/duration';
import { filesOf, type SagaFile } from '../spec/tree';
import { withRecordedWait } from './express';
import { guardrailOf } from './lower-agent';
import { ActionTable, type Sharing } from './lower-calls';
import { Names, type Overrides } from './lower-names';
import { StepLowering } from './lower-steps';

const DEFAULT_ESCALATION_MS = 7 * DAY_MS;

/** A manifest before the history budget has set its limits. */
export type Draft = Omit<Manifest, 'hash' | 'undoLimit'>;

/** From a checked saga to plain data, with every default applied. */
export function lower(file: SagaFile, overrides: Overrides & { readonly sharedFunction?: Sharing } = {}): Draft {
  const { spec } = file;
  const table = new ActionTable(file);
  const names = new Names(file, overrides);
  const lowering = new StepLowering(file, table, names);
  const instance = { file, chain: [file], prefix: '' };
  const template = lowering.templatesAt(instance, undefined);
  const root = lowering.list(instance, file.root, { loops: [], sealedBy: [], pastPivot: false });
  const verify = verifications(spec).map(({ call }) =>
    table.call(file, longForm(call).do as string, longForm(call), template),
  );
  for (const each of filesOf(file)) for (const name of retiredActions(each)) table.retire(each, name);
  const output = template(spec.output);
  const specs = filesOf(file)
    .map((each) => each.spec)
    .reverse();
  return {
    format: 1,
    listFormat: 2,
    saga: spec.saga,
    description: spec.description,
    input: spec.input,
    output,
    key: template(spec.key),
    labels: template(spec.labels)?.value as JsonObject | undefined,
    vars: names.vars,
    risk: spec.risk ?? 'low',
    express: spec.express || undefined,
    deadlineMs: durationMs(spec.deadline),
    rtoMs: durationMs(spec.rto),
    approvers: names.approvers,
    escalation: {
      to: spec.escalation?.to,
      webhook: spec.escalation?.webhook,
      timeoutMs: durationMs(spec.escalation?.timeout, DEFAULT_ESCALATION_MS),
    },
    sensitive: [...new Set(specs.flatMap((each) => each.sensitive ?? []))],
    planner: spec.planner && {
      model: spec.planner.model,
      when: spec.planner.when ?? 'always',
      onFailure: spec.planner.onFailure ?? 'authored',
      constraints: [spec.planner.constraints ?? []].flat(),
      timeoutMs: durationMs(spec.planner.timeout),
      guardrail: guardrailOf(spec.planner.guardrail),
      maxTokens: spec.planner.maxTokens,
    },
    rollback: {
      order: spec.rollback?.order ?? 'reverse',
      onUndoFailure: spec.rollback?.onUndoFailure ?? 'halt',
      alwaysAsk: spec.rollback?.approval === 'always',
      verify,
    },
    actions: table.actions(overrides.sharedFunction),
    steps: spec.express ? lowering.steps.map(withRecordedWait) : lowering.steps,
    root,
    read: [...lowering.read],
  };
}
