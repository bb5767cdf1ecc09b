import { describe, expect, it } from 'vitest';
import { decide } from '../../lib/runtime/operate/decisions';
import { forget } from '../../lib/runtime/operate/operations';
import { OPERATOR, Trial } from '../support/trial';
import { failing } from './support';

const ADDRESS = 'Ada@secret.example';
const STEPS = (more = '') => `
  sensitive: [email]
  steps:
    - { id: a, do: look, readOnly: true, with: {} }
    - { id: b, do: make, undo: unmake, with: {}, rejects: [NoAccount], ${more} }`;

async function forgotten(trial) {
  const copies = await forget(await trial.find(), OPERATOR);
  const { facts } = await (await trial.find()).ledger.read();
  return { copies, isLeft: JSON.stringify(facts).includes('secret.example') };
}

describe('a sensitive value that a step was never given', () => {
  const saying = (message) => () => Promise.reject(failing('NoAccount', { message }));
  const quoting = saying(`No account for ${ADDRESS}`);

  it.each([
    ['the input, in an error', { email: ADDRESS }, { 'make b': [quoting] }],
    ['the input, in an output', { email: ADDRESS }, { 'make b': [() => `Sent to ${ADDRESS}`] }],
    ['the input, as a URL has it', { email: ADDRESS }, { 'make b': [saying(`/users/${encodeURIComponent(ADDRESS)}`)] }],
    [
      'the target, in the JSON that an error quotes',
      {},
      { 'make b': [saying(`422. {"error":"taken","email":"${ADDRESS}"}`)] },
    ],
    ['an earlier output, in an error', {}, { 'look a': [() => ({ email: ADDRESS })], 'make b': [quoting] }],
  ])('is erased where it comes from %s', async (_, input, faults) => {
    const trial = new Trial(STEPS());
    trial.faults = faults;
    await trial.run(input);
    expect(await forgotten(trial)).toEqual({ copies: [], isLeft: false });
  });

  it('is named as not erased where one output quotes another', async () => {
    const trial = new Trial(STEPS());
    trial.faults = { 'look a': [() => ({ email: ADDRESS })], 'make b': [() => `Sent to ${ADDRESS}`] };
    await trial.run();
    expect(await forgotten(trial)).toEqual({ copies: ['step/b/do/00001/end'], isLeft: true });
  });
});

it('a sensitive address that a gate excludes is barred however it is spelt, and erased', async () => {
  const trial = new Trial(STEPS('approval: { exclude: "{% $input.email %}" }'));
  await trial.run({ email: ADDRESS });
  const approve = (by) => trial.act((run) => decide(run, { path: 'b', choice: 'approve' }, { by, via: 'test' }));
  await expect(approve(ADDRESS.toLowerCase())).rejects.toThrow('may not approve');
  await approve('bo@example.org');
  expect(await forgotten(trial)).toEqual({ copies: [], isLeft: false });
});
