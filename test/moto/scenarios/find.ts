import assert from 'node:assert/strict';
import type { Scenario } from '../scenario';
import { trial } from './trial';

export const findScenarios: Scenario[] = [
  {
    title: 'find: a hit settles a lost reply, and the run goes on',
    ...trial('found'),
    script: { 'make wire': ['after:Lost'] },
    outcome: 'committed',
    effects: ['hold', 'wire'],
    calls: ['make hold', 'make wire', 'search wire'],
  },
  {
    title: 'find: a step that ignores keys is sent again after a miss, once it is quiet',
    ...trial('found'),
    script: { 'make wire': ['Lost', 'ok'] },
    outcome: 'committed',
    effects: ['hold', 'wire'],
    calls: ['make hold', 'make wire', 'search wire', 'search wire', 'make wire'],
  },
  {
    title: 'find: the undo gets the output that was lost, and is confirmed',
    ...trial('found'),
    script: { 'make hold': ['after:Lost'], 'make wire': ['Declined'] },
    play: async (run) => {
      const { json } = await run.start();
      assert.deepEqual(run.world.calls.find(({ action }) => action === 'unmake').input, { ref: 'ref-hold' });
      assert.equal(json.steps.find(({ path }) => path === 'hold').confirmed, true);
    },
    outcome: 'rolled-back',
    effects: [],
    calls: ['make hold', 'search hold', 'make wire', 'unmake hold', 'search hold'],
  },
  {
    title: 'find: an effect that outlasts its undo needs attention, and the recovery machine removes it',
    ...trial('found'),
    script: { 'make wire': ['Declined'], 'unmake hold': ['idle', 'ok'] },
    play: async (run) => {
      assert.equal((await run.start()).json.outcome, 'needs-attention');
      assert.deepEqual(run.world.effects, ['hold']);
      await run.do('resume');
    },
    outcome: 'rolled-back',
    effects: [],
  },
];
