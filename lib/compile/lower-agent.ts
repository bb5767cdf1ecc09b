import { MAX_TURN_TIMEOUT_MS } from '../contract/agent';
import { MINUTE_MS } from '../contract/data/durations';
import { Errors } from '../contract/errors';
import { NO_MODEL } from '../contract/manifest/lookup';
import type { AgentStep, ErrorRule, Guardrail, RetryPolicy, Template, Tool } from '../contract/manifest/manifest';
import { longForm } from '../spec/calls';
import { retryPolicy, turnsOf } from '../spec/defaults';
import { durationMs } from '../spec/duration';
import type { StepSpec, ToolSpec } from '../spec/schema';
import type { SagaFile, SpecStep } from '../spec/tree';
import type { ToTemplate } from './lower-calls';

const DEFAULT_IDLE_MS = 15 * MINUTE_MS;
const DEFAULT_TURN_TIMEOUT_MS = 120_000;
/** What tools without a `maxCalls` share, on average. */
const CALLS_PER_TURN = 10;
/** Bedrock's quotas are by the minute, so a throttled turn waits longer than an action would. */
const TURN_RETRY: RetryPolicy = { attempts: 5, intervalMs: 5000, backoff: 2, jitter: true };

/**
 * A failed call is skipped like any step: what it may have done is undone or listed first, and then the model is told.
 * A call that succeeded at the wrong thing fails the agent, and so does a gate that nobody answers.
 */
export const TOOL_RULES: readonly ErrorRule[] = [
  { errors: [Errors.checkFailed, Errors.definitionChanged], then: 'rollback' },
  { errors: [Errors.rejected], then: 'skip' },
  { then: 'skip' },
];

type AgentSpec = NonNullable<StepSpec['agent']>;

export function guardrailOf(spec: AgentSpec['guardrail']): Guardrail | undefined {
  return spec && { id: spec.id, version: String(spec.version) };
}

/** An outside agent that has no model to plan with takes a choice's default. */
export function toolSettings({ spec }: SpecStep, tool: ToolSpec, hasPlanner: boolean): Tool {
  const isAlways = (tool.planBefore ?? spec.agent?.planBefore) === 'always';
  const hasModel = hasPlanner || spec.agent?.model !== undefined;
  const isPlanned = hasModel && tool.undo !== undefined && (isAlways || longForm(tool.undo).choose !== undefined);
  return { maxCalls: tool.maxCalls, isPlanned };
}

type Settings = Pick<
  AgentStep,
  | 'goal'
  | 'with'
  | 'check'
  | 'output'
  | 'idleMs'
  | 'model'
  | 'guardrail'
  | 'maxTokens'
  | 'maxTurns'
  | 'maxCalls'
  | 'timeoutMs'
  | 'retry'
>;

export function agentSettings(step: SpecStep, file: SagaFile, root: SagaFile, template: ToTemplate): Settings {
  const { spec } = step;
  const agent = spec.agent as AgentSpec;
  const planner = root.spec.planner ?? file.spec.planner;
  const { external } = agent;
  const maxTurns = turnsOf(agent);
  const asks = !external || agent.tools.some((tool) => toolSettings(step, tool, planner !== undefined).isPlanned);
  const stated = agent.tools.reduce((sum, tool) => sum + (tool.maxCalls ?? 0), 0);
  const shared = agent.tools.some((tool) => tool.maxCalls === undefined)
    ? (external ? 1 : CALLS_PER_TURN) * maxTurns
    : 0;
  return {
    goal: template(agent.goal ?? '') as Template,
    with: template(spec.with),
    check: template(spec.check),
    output: agent.output,
    idleMs: external ? durationMs(agent.idle, DEFAULT_IDLE_MS) : undefined,
    model: asks ? ((agent.model ?? planner?.model) as string) : NO_MODEL,
    guardrail: guardrailOf(agent.guardrail ?? planner?.guardrail),
    maxTokens: agent.maxTokens ?? planner?.maxTokens,
    maxTurns,
    maxCalls: stated + shared,
    timeoutMs: Math.min(durationMs(spec.timeout, DEFAULT_TURN_TIMEOUT_MS), MAX_TURN_TIMEOUT_MS),
    retry: retryPolicy([spec.retry], TURN_RETRY),
  };
}
