import { App } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { describe, expect, it } from 'vitest';
import { recoveryMachine, sagaMachine } from '../../lib/compile/machines';
import { resourcesOf } from '../../lib/compile/size';
import { withoutAssetHashes } from '../../lib/testing';
import { addExampleStacks } from '../../sagas/stacks';
import { aslProblems } from '../support/asl';

const stacks = addExampleStacks(new App());

/** One line an entry, so that a change is small in a diff and the files stay short. */
const byLine = (entries) =>
  `${Object.entries(entries)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join('\n')}\n`;

describe.each(stacks.map((stack) => [stack.saga.manifest.saga, stack]))('the example %s', (name, stack) => {
  it('has the template of its snapshot', async () => {
    const { Resources, Outputs } = withoutAssetHashes(Template.fromStack(stack).toJSON());
    // The definitions have a snapshot of their own.
    for (const resource of Object.values(Resources)) delete resource.Properties?.DefinitionString;
    await expect(byLine({ ...Resources, ...Outputs })).toMatchFileSnapshot(`__snapshots__/${name}.template.snap`);
    expect(Object.keys(Resources).length).toBeLessThanOrEqual(resourcesOf(stack.saga.manifest) + 5);
  });

  it('has valid machines, which are those of its snapshot', async () => {
    const machines = [sagaMachine, recoveryMachine].map((compile) => compile(stack.saga.manifest));
    for (const machine of machines) expect(aslProblems(machine)).toBe('');
    expect(aslProblems({ ...machines[0], TimeoutSeconds: 'soon' })).toContain('TimeoutSeconds');
    await expect(machines.map(({ States }) => byLine(States)).join('\n')).toMatchFileSnapshot(
      `__snapshots__/${name}.asl.snap`,
    );
  });
});
