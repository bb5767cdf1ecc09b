import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { main } from '../../lib/cli/main';
import { Output } from '../../lib/cli/output';
import { scriptedConverse } from '../../lib/model/scripted';
import { currentReview, reviewFile } from '../../lib/review';

export const NOW = Date.UTC(2026, 0, 10);
export const ANA = { by: 'ana@example.com', reason: 'Looked into' };

export const HOLD = '{ id: hold, do: make, undo: unmake, rejects: [Full] }';
export const PAY = '{ id: pay, do: make, undo: refund, rejects: [Declined] }';
export const MAIL = '{ id: mail, do: send, irreversible: It was read, rejects: [] }';
export const OPS = 'approvers: { ops: [ops@example.com] }\nescalation: { to: ops }';
export const SOUND = `steps: [${HOLD}, ${PAY}]`;
/** One CRITICAL finding, `irreversible-too-early:mail`. */
export const TOO_EARLY = `${OPS}\nsteps: [${MAIL}, ${PAY}]`;
/** One HIGH finding, `nobody-to-ask:mail`. */
export const UNATTENDED = `steps: [${MAIL}]`;

/** A folder with a saga whose handlers must never be loaded. */
export class Project {
  readonly dir = mkdtempSync(join(tmpdir(), 'saga-review-'));
  readonly state = join(this.dir, '.saga');
  readonly file = join(this.dir, 'saga.yaml');

  constructor(yaml) {
    this.write(
      'handlers.mjs',
      "throw new Error('A handler was loaded');\nconst f = () => {};\nexport { f as make, f as unmake, f as refund, f as send, f as look };",
    );
    this.saga(yaml);
  }

  write(name, text) {
    writeFileSync(join(this.dir, name), text);
    return join(this.dir, name);
  }

  saga(yaml, name = 'saga.yaml') {
    return this.write(name, `saga: shop\nhandlers: ./handlers.mjs\nkey: "{% $input.id %}"\n${yaml}\n`);
  }

  async review(options = {}, file = this.file) {
    return (await reviewFile(file, { state: this.state, nowMs: NOW, budget: 2, ...options })).review;
  }

  current(options = {}) {
    return currentReview(this.file, { state: this.state, nowMs: NOW, budget: 2, ...options });
  }

  async cli(...args) {
    const written = { stdout: '', stderr: '' };
    const stream = (name) => ({ write: (text) => Boolean(Object.assign(written, { [name]: written[name] + text })) });
    const output = new Output(args.includes('--json'), stream('stdout'), stream('stderr'));
    const exit = await main(['review', ...args, '--state', this.state, '--budget', '2'], output);
    return { exit, ...written };
  }
}

export function model(...replies) {
  const converse = scriptedConverse(
    replies.map((reply) => (typeof reply === 'string' || reply.error ? reply : JSON.stringify(reply))),
  );
  return { bedrock: { converse, model: 'test-model' }, requests: converse.requests };
}

export function flowReply(findings = [], audit = {}) {
  const section = { overall_assessment: 'Fine' };
  return {
    saga_name: 'shop',
    overall_risk_assessment: 'low',
    step_sequencing_analysis: { ...section, findings },
    compensation_logic_audit: { ...section, ...audit },
    failure_state_analysis: section,
    observability_readiness: { ...section, gaps: ['No dashboard'] },
  };
}

export function analysisReply(completeness = {}, more = {}) {
  return {
    analysis: { compensation_completeness: { status: 'COMPLETE', coverage_percentage: 100, ...completeness } },
    risk_summary: { overall_risk_level: 'low', requires_human_review: false },
    ...more,
  };
}

export function recoveryReply(...strategies) {
  return {
    failure_modes: [{ step_id: 'pay', mode: 'Gateway down', likelihood: 'monthly', impact: 'No sales' }],
    strategies: strategies.map((each) => ({ step_id: 'pay', mode: 'Gateway down', success_criteria: 'Paid', ...each })),
  };
}

export const BLOCKER = {
  severity: 'BLOCKER',
  description: 'A refund takes days',
  recommendation: 'Void instead',
  steps: ['pay'],
};
