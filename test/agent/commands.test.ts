import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { project, saga } from '../support/cli';

const AGENT = `
risk: low
actions:
  send: { blastRadius: One wrong email }
steps:
  - { id: first, do: make, undo: { choose: [unmake, refund], default: unmake }, residue: A statement line }
  - id: help
    agent:
      model: test-model
      goal: Settle it
      tools:
        - { do: look, readOnly: true }
        - { do: make, undo: unmake, maxCalls: 2 }
        - { do: send, irreversible: It was read }
        - { do: apologise, irreversible: It was said, approval: { waived: Harmless } }`;

describe('saga run', () => {
  it('refuses an agent with no model, or with a script that does not fit, before anything runs', async () => {
    const p = project(AGENT);
    const scripted = (text) => p.run({}, '--script', p.write('script.yaml', text));
    expect(await p.run()).toMatchObject({ exit: 2, message: expect.stringMatching(/--bedrock, or --script/) });
    expect(await scripted('halp: [Done]')).toMatchObject({ exit: 2, message: expect.stringContaining('"help"') });
    expect(await scripted('[Done]')).toMatchObject({ exit: 2, message: expect.stringContaining('must list replies') });
    expect(existsSync(join(dirname(p.file), 'state'))).toBe(false);
  });

  it('keeps its script for the command that answers a gate, and records the replies as scripted', async () => {
    const p = project(AGENT);
    const started = await p.run({}, '--script', p.write('script.yaml', 'help: [{ tool: send }, Done]'));
    expect({ outcome: started.outcome, stderr: started.stderr }).toEqual({
      outcome: 'waiting',
      stderr: expect.stringContaining('scripted'),
    });
    const { stdout } = await p.ledger('approve', 'r1', 'help[0].send');
    expect(stdout).toMatch(/the script answered[\s\S]*is committed/);
    expect(stdout).not.toContain('test-model');
  });
});

describe('saga boundary', () => {
  it('puts every step and tool on its side, with what it could leave behind', async () => {
    const { file } = project(AGENT);
    expect((await saga('boundary', file, '--json')).steps).toMatchObject([
      { step: 'first', side: 'planned-undo', leaves: 'A statement line' },
      { step: 'help[].look', side: 'read-only', leaves: 'nothing' },
      { step: 'help[].make', side: 'authored-undo', maxCalls: 2 },
      { step: 'help[].send', side: 'gated', blastRadius: 'One wrong email', leaves: 'its whole effect: It was read' },
      { step: 'help[].apologise', side: 'waived', safeguard: 'no approval: Harmless' },
    ]);
    expect((await saga('boundary', file)).stdout).toMatch(
      /does not undo an effect that only their combination produces/,
    );
  });
});

it('saga boundary says that an undo which ignores keys may leave the whole effect', async () => {
  const { file } = project(`
steps:
  - { id: a, do: make, undo: unmake }
  - { id: b, do: make, undo: { do: refund, idempotent: false } }`);
  expect((await saga('boundary', file, '--json')).steps).toMatchObject([
    { leaves: 'nothing, once undone' },
    { leaves: expect.stringContaining('if its undo ends unknown') },
  ]);
});
