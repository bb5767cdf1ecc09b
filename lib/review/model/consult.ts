import { join } from 'node:path';
import { MINUTE_MS } from '../../contract/data/durations';
import { canonicalJson } from '../../contract/data/json';
import { readJson, writeAtomically } from '../../local/files';
import { ask, type CallRecord, type Validation } from '../../model/ask';
import type { Converse } from '../../model/converse';
import { renderPrompt } from '../../model/prompts';
import { shortHash } from '../design';
import type { AnalysisReply, FlowReply, RecoveryReply } from '../formats';
import { type Facts, validateAnalysis, validateFlow, validateRecovery } from './validate';

export interface ModelSettings {
  readonly converse: Converse;
  readonly model: string;
  /** Ask even if this very question has been answered before. */
  readonly fresh?: boolean;
}

export type TaskName = 'flow-review' | 'failure-analysis' | 'recovery-plan';

export interface TaskReport {
  readonly task: TaskName;
  /** `invalid`: it answered, and no repair helped. `unanswered`: it could not be asked. */
  readonly status: 'valid' | 'invalid' | 'unanswered';
  readonly cached: boolean;
  /** With the raw replies, and what was wrong with each. */
  readonly calls: readonly CallRecord[];
}

export interface Consultation {
  readonly tasks: readonly TaskReport[];
  readonly flow?: FlowReply;
  readonly analysis?: AnalysisReply;
  readonly recovery?: RecoveryReply;
}

export interface Briefing {
  readonly facts: Facts;
  /** What the prompts are filled with. */
  readonly values: Readonly<Record<string, unknown>>;
  readonly inputHash: string;
  /** Where answers are kept. */
  readonly state: string;
}

interface Kept {
  readonly value?: unknown;
  readonly calls: readonly CallRecord[];
}

const TIMEOUT_MS = 10 * MINUTE_MS;

function kept(path: string): Kept | undefined {
  try {
    const found = readJson<Kept>(path);
    return Array.isArray(found?.calls) ? found : undefined;
  } catch {
    // A damaged entry only costs asking again.
    return undefined;
  }
}

async function answer<T>(
  task: TaskName,
  repairs: number,
  check: (reply: unknown, facts: Facts) => Validation<T>,
  { facts, values, inputHash, state }: Briefing,
  { converse, model, fresh }: ModelSettings,
): Promise<{ report: TaskReport; value?: T }> {
  const prompt = renderPrompt(task, values);
  const path = join(state, 'reviews', 'answers', `${shortHash([inputHash, model, prompt.version], 32)}.json`);
  const earlier = fresh ? undefined : kept(path);
  if (earlier && earlier.value === undefined)
    return { report: { task, status: 'invalid', cached: true, calls: earlier.calls } };
  const again = earlier && check(earlier.value, facts);
  if (earlier && again && 'value' in again)
    return { report: { task, status: 'valid', cached: true, calls: earlier.calls }, value: again.value };

  const calls: CallRecord[] = [];
  const result = await ask({
    converse,
    model,
    guardrail: facts.design.saga?.manifest.planner?.guardrail,
    maxTokens: facts.design.saga?.manifest.planner?.maxTokens,
    prompt,
    repairs,
    timeoutMs: TIMEOUT_MS,
    validate: (reply) => check(reply, facts),
    record: async (call) => void calls.push(call),
  });
  const value = 'value' in result ? result.value : undefined;
  const status = value ? 'valid' : calls.at(-1)?.reply === undefined ? 'unanswered' : 'invalid';
  // An outage says nothing about the saga, so the next review asks again.
  if (status !== 'unanswered') writeAtomically(path, canonicalJson({ value, calls }));
  return { report: { task, status, cached: false, calls }, value };
}

/** Asks the three questions, except those that were asked of the same saga, documents, model and prompt before. */
export async function consult(briefing: Briefing, settings: ModelSettings): Promise<Consultation> {
  const flow = await answer('flow-review', 1, validateFlow, briefing, settings);
  const analysis = await answer('failure-analysis', 2, validateAnalysis, briefing, settings);
  const recovery = await answer('recovery-plan', 1, validateRecovery, briefing, settings);
  return {
    tasks: [flow.report, analysis.report, recovery.report],
    flow: flow.value,
    analysis: analysis.value,
    recovery: recovery.value,
  };
}
