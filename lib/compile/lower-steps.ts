import { expressionIn } from '../contract/data/expression';
import type { Json } from '../contract/data/json';
import { STEP_TRAITS } from '../contract/manifest/kinds';
import type {
  ActionStep,
  AgentStep,
  Approval,
  ErrorRule,
  RetryPolicy,
  Step,
  Template,
} from '../contract/manifest/manifest';
import { PLAN_PATH } from '../contract/manifest/paths';
import { analysesIn } from '../spec/analyse';
import { type Effectful, isIdempotent } from '../spec/calls';
import { DEFAULT_GATE_MS, DEFAULT_POLL_MS, retryPolicy, settleMsOf } from '../spec/defaults';
import { durationMs } from '../spec/duration';
import type { ToolSpec } from '../spec/schema';
import { hiddenBecause, type SagaFile, type SpecStep } from '../spec/tree';
import { agentSettings, TOOL_RULES, toolSettings } from './lower-agent';
import type { ActionTable, ToTemplate } from './lower-calls';
import type { Names } from './lower-names';

/** Stands for a limit that the spec leaves to the history budget. */
export const UNSTATED_LIMIT = 0;

const SCOPE_VARIABLES = [
  'input',
  'vars',
  'run',
  'steps',
  'item',
  'index',
  'output',
  'args',
  'calls',
  'correlationId',
  'callback',
];

/** One use of a file: the root, or a child saga at one step. */
export interface Instance {
  readonly file: SagaFile;
  /** The includes that lead here, from the root to `file`. */
  readonly chain: readonly SagaFile[];
  /** Put before each id, where the file's ids clash with others. */
  readonly prefix: string;
}

type Surroundings = Pick<Step, 'loops' | 'sealedBy' | 'child' | 'pastPivot'>;
type Common = Omit<Extract<Step, { kind: 'wait' }>, 'kind' | 'waitMs' | 'until'>;

/** Flattens a saga and its children into the manifest's steps. */
export class StepLowering {
  readonly steps: Step[] = [];
  readonly read = new Set<string>();
  private readonly takenIds: Set<string>;

  constructor(
    private readonly root: SagaFile,
    private readonly table: ActionTable,
    private readonly names: Names,
  ) {
    this.takenIds = new Set(root.byId.keys());
  }

  templatesAt({ file, prefix }: Instance, from: SpecStep | undefined): ToTemplate {
    return (value: Json | undefined): Template | undefined => {
      if (value === undefined) return undefined;
      const analyses = analysesIn(value);
      const uses = SCOPE_VARIABLES.filter((name) => analyses.some(({ variables }) => variables.has(name)));
      const names = analyses.some(({ wholes }) => wholes.has('steps'))
        ? file.steps
            .filter((step) => !hiddenBecause(step, from) && step.kind && STEP_TRAITS[step.kind].hasOutput)
            .map(({ spec }) => spec.id)
        : [...new Set(analyses.flatMap(({ steps }) => [...steps]))];
      const steps = uses.includes('steps') ? names.map((name) => [name, prefix + name] as const) : [];
      for (const [, id] of steps) this.read.add(id);
      return { value, uses, steps };
    };
  }

  list(instance: Instance, steps: readonly SpecStep[], around: Surroundings): string[] {
    return steps.map((step) => this.step(instance, step, around));
  }

  private step(instance: Instance, step: SpecStep, around: Surroundings): string {
    const { spec } = step;
    // The place is taken before the steps within take theirs.
    const position = this.steps.length++;
    const id = instance.prefix + spec.id;
    const template = this.templatesAt(instance, step);
    const pastPivot = around.pastPivot || step.pastPivot;
    const common: Common = {
      ...around,
      pastPivot,
      id,
      name: spec.id,
      description: spec.description,
      when: template(spec.when),
      position,
      onError: [],
    };
    const isSealed = spec.onError !== undefined || spec.critical === false || (step.kind === 'agent' && pastPivot);
    const inside = { ...around, pastPivot, sealedBy: isSealed ? [...around.sealedBy, id] : around.sealedBy };
    const lowered = this.ofKind(instance, step, common, inside);
    const retry = lowered.kind === 'action' ? lowered.call.retry : undefined;
    this.steps[position] = { ...lowered, onError: this.rules(instance, step, around, retry) };
    return id;
  }

  private ofKind(instance: Instance, step: SpecStep, common: Common, inside: Surroundings): Step {
    const { spec, kind, children } = step;
    const template = this.templatesAt(instance, step);
    switch (kind) {
      case 'group':
      case 'parallel':
        return { ...common, kind, steps: this.list(instance, children, inside) };
      case 'loop': {
        const steps = this.list(instance, children, { ...inside, loops: [...inside.loops, common.id] });
        const items = template(spec.forEach) as Template;
        return {
          ...common,
          kind,
          steps,
          items,
          concurrency: spec.concurrency ?? 1,
          maxItems: spec.maxItems ?? UNSTATED_LIMIT,
        };
      }
      case 'child': {
        const file = step.child as SagaFile;
        const clashes = [...file.byId.keys()].some((id) => this.takenIds.has(id));
        const child = { file, chain: [...instance.chain, file], prefix: clashes ? `${common.id}.` : '' };
        for (const id of file.byId.keys()) this.takenIds.add(child.prefix + id);
        const steps = this.list(child, file.root, { ...inside, child: common.id });
        const output = this.templatesAt(child, undefined)(file.spec.output);
        return {
          ...common,
          kind,
          saga: file.spec.saga,
          steps,
          with: template(spec.with),
          input: file.spec.input,
          output,
          varOwners: this.names.varOwners(child.chain),
        };
      }
      case 'wait':
        return {
          ...common,
          kind,
          waitMs: durationMs(spec.wait, 0),
          until: expressionIn(spec.wait) === undefined ? undefined : template(spec.wait),
        };
      case 'fail':
        return { ...common, kind, error: spec.fail as string, message: template(spec.message) };
      case 'signal':
        return {
          ...common,
          kind,
          signal: spec.signal as string,
          timeoutMs: durationMs(spec.timeout, DEFAULT_GATE_MS),
          check: template(spec.check),
        };
      case 'agent':
        return this.agent(instance, step, common, inside);
      case 'action':
      case undefined:
        return this.action(instance, spec, common, template);
    }
  }

  private agent(instance: Instance, step: SpecStep, common: Common, inside: Surroundings): AgentStep {
    const template = this.templatesAt(instance, step);
    const hasPlanner = (this.root.spec.planner ?? instance.file.spec.planner) !== undefined;
    const lowerTool = (tool: ToolSpec): string => {
      const isTaken = this.takenIds.has(tool.do) || tool.do === PLAN_PATH;
      const id = isTaken ? `${common.id}.${tool.do}` : tool.do;
      this.takenIds.add(id);
      const own: Common = {
        ...inside,
        loops: [...inside.loops, common.id],
        id,
        name: tool.do,
        description: tool.description,
        position: this.steps.length,
        onError: TOOL_RULES,
      };
      this.steps.push({ ...this.action(instance, tool, own, template), tool: toolSettings(step, tool, hasPlanner) });
      return id;
    };
    return {
      ...common,
      ...agentSettings(step, instance.file, this.root, template),
      kind: 'agent',
      steps: (step.spec.agent?.tools ?? []).map(lowerTool),
    };
  }

  private action(
    { file, chain, prefix }: Instance,
    spec: Effectful['spec'],
    common: Common,
    template: ToTemplate,
  ): ActionStep {
    const condition = template(spec.until);
    const group = spec.approval?.by ?? file.spec.escalation?.to;
    return {
      ...common,
      kind: 'action',
      call: this.table.call(file, spec.do as string, spec, template),
      effect: this.table.effect(file, spec, template),
      find: this.table.find(file, spec, template),
      residue: spec.residue,
      idempotent: isIdempotent(file, spec),
      settleMs: settleMsOf(file, spec),
      check: template(spec.check),
      outputSchema: this.table.enforced(file, spec.do as string).output,
      until: condition && {
        condition,
        everyMs: durationMs(spec.every, DEFAULT_POLL_MS),
        maxPolls: spec.maxPolls ?? UNSTATED_LIMIT,
      },
      supersedes: spec.supersedes && prefix + spec.supersedes,
      approval: approvalOf(spec, group && this.names.group(chain, group), template),
      waiver: spec.approval?.waived,
      pivot: spec.pivot === true,
    };
  }

  private rules(instance: Instance, step: SpecStep, around: Surroundings, retry: RetryPolicy | undefined): ErrorRule[] {
    const rules = (step.spec.onError ?? []).map((rule, index): ErrorRule => {
      const fallback = step.fallbacks.get(index);
      return {
        errors: rule.errors,
        retry: rule.retry && retryPolicy([rule.retry], retry),
        then: typeof rule.then === 'object' ? 'fallback' : (rule.then ?? 'rollback'),
        fallback: fallback && this.step(instance, fallback, around),
        notify:
          typeof rule.notify === 'string' ? this.names.group(instance.chain, rule.notify) : rule.notify || undefined,
      };
    });
    return step.spec.critical === false ? [...rules, { then: 'skip' }] : rules;
  }
}

function approvalOf(
  { approval, irreversible }: Effectful['spec'],
  by: string | undefined,
  template: ToTemplate,
): Approval | undefined {
  if (approval?.waived || (!approval && !irreversible)) return undefined;
  return {
    by,
    timeoutMs: durationMs(approval?.timeout, DEFAULT_GATE_MS),
    quorum: approval?.quorum ?? 1,
    exclude: template(approval?.exclude || undefined),
    when: template(approval?.when),
    show: template(approval?.show),
    remindMs: durationMs(approval?.remind),
  };
}
