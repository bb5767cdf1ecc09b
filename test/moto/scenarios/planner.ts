import assert from 'node:assert/strict';
import type { ContentBlock } from '@aws-sdk/client-bedrock-runtime';
import type { ModelScript } from '../account/model-server';
import { mailAbout } from '../mailbox';
import type { Scenario } from '../scenario';
import { waitThen } from './gates';
import { trial } from './trial';

function plan(workflow_id: string, ...undos: [step: string, action: string, payload?: object][]): ContentBlock[] {
  const rollback_plan = {
    workflow_id,
    failed_step_id: 'last',
    compensation_steps: undos.map(([step_id, tool_name, payload = {}]) => ({
      step_id,
      original_action: 'make',
      compensation_action: tool_name,
      compensation_type: 'automatic',
      is_reversible: true,
      compensation_actions: [{ tool_name, payload }],
    })),
    execution_order: undos.map(([step]) => step),
    rollback_ordering_constraint: 'strict_reverse',
    final_state_assertions: ['Nothing is held.'],
  };
  return [{ reasoningContent: { reasoningText: { text: 'Thinking.' } } }, { text: JSON.stringify({ rollback_plan }) }];
}

const valid: ModelScript = (_, run) => plan(run, ['pay', 'refund', { ref: 'ref-pay' }], ['hold', 'unmake']);
const dropsAnUndo: ModelScript = (_, run) => plan(run, ['pay', 'refund', { ref: 'ref-pay' }]);
const FORWARD = ['make hold', 'make pay', 'make last'];
const failing = { ...trial('planned'), script: { 'make last': ['Declined'] } };

export const plannerScenarios: Scenario[] = [
  {
    title: "a model's plan runs once it is approved, and is verified",
    ...failing,
    model: valid,
    play: waitThen(['approve', 'plan']),
    outcome: 'rolled-back',
    effects: [],
    calls: [...FORWARD, 'refund pay', 'unmake hold', 'look verify:1:0'],
  },
  {
    title: 'an invalid plan is repaired at the second try',
    ...failing,
    model: (request, run) => (request.messages.length === 1 ? dropsAnUndo : valid)(request, run),
    play: async (run) => {
      await run.start('--approve', 'plan');
      assert.deepEqual(
        (await run.facts('model-call')).map(({ problems }) => problems.length > 0),
        [true, false],
      );
    },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'after two invalid plans the authored one runs, and a person is told',
    ...failing,
    model: dropsAnUndo,
    play: async (run) => {
      assert.equal((await run.start()).json.plan.source, 'authored');
      assert.match(mailAbout(run).join(), /authored plan/);
    },
    outcome: 'rolled-back',
    effects: [],
  },
  { title: 'without a model the authored plan runs', ...failing, outcome: 'rolled-back', effects: [] },
  {
    title: 'a rejected plan undoes nothing, and needs attention',
    ...failing,
    model: valid,
    play: waitThen(['reject', 'plan']),
    outcome: 'needs-attention',
    effects: ['hold', 'pay'],
  },
];
