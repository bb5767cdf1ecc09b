import { join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { describe, expect, test } from 'vitest';
import { defineSaga, Saga } from '../../lib';
import { scratchFolder } from '../spec/folder';

const { root } = scratchFolder();
const newStack = () => new Stack(new App({ outdir: join(root, 'out') }), 'Shop');
const spec = defineSaga({
  saga: 'trial',
  handlers: join(root, 'handlers.mjs'),
  steps: [
    { id: 'a', do: 'make', undo: 'unmake' },
    { id: 'b', do: 'look', readOnly: true },
  ],
});

describe('a synthesized saga with settings in every prop', () => {
  /** Each prop sets its own variable, and those of all that are to go over it. */
  const ORDER = ['FUNCTIONS', 'LOOSE_ALL', 'DEFAULTS', 'LOOSE_ONE', 'ONE'];
  const layer = (name, memorySize) => ({
    memorySize,
    environment: Object.fromEntries(ORDER.slice(ORDER.indexOf(name)).map((each) => [each, name])),
  });
  const stack = newStack();
  const saga = new Saga(stack, 'Trial', {
    spec,
    sharedFunction: true,
    deployGuard: false,
    functionProps: layer('FUNCTIONS', 200),
    handlerProps: { ...layer('LOOSE_ALL', 300), make: layer('LOOSE_ONE', 500) },
    actionDefaults: layer('DEFAULTS', 400),
    actionProps: { make: layer('ONE', 600), look: { description: 'Looks', memorySize: undefined }, unmake: undefined },
  });
  const { Resources } = Template.fromStack(stack).toJSON();
  const propertiesOf = (created) => Resources[stack.getLogicalId(created.node.defaultChild)].Properties;

  test('puts the narrower over the wider and the typed over the loose, variable by variable', () => {
    expect(propertiesOf(saga.handler('make'))).toMatchObject({
      MemorySize: 600,
      Environment: { Variables: Object.fromEntries(ORDER.map((name) => [name, name])) },
    });
  });

  test('gives the defaults to an action that does not set its own', () => {
    expect(propertiesOf(saga.handler('unmake')).MemorySize).toBe(400);
    expect(propertiesOf(saga.handler('look'))).toMatchObject({ MemorySize: 400, Description: 'Looks' });
  });

  test("keeps the actions' settings from the saga's own functions", () => {
    expect(propertiesOf(saga.node.findChild('Control').node.findChild('Function')).MemorySize).toBe(200);
  });

  test('gives an action with settings its own function, under the id that handlerProps gives it', () => {
    expect(saga.handler('look').node.path).toBe('Shop/Trial/Actions/look/Function');
    expect(saga.handler('make').node.path).toBe('Shop/Trial/Actions/make/Function');
    expect(saga.handler('unmake').node.path).toContain('Shop/Trial/Modules/');
  });
});

test.each([
  [{ actionProps: { maek: {} } }, 'actionProps has "maek", which is not an action of the saga. Did you mean "make"?'],
  [{ actionProps: { memorySize: 1024 } }, 'For all actions, set it under "actionDefaults".'],
  [{ actionProps: { make: { memorySze: 1 } } }, 'actionProps.make has "memorySze"'],
  [{ actionProps: { make: { timeout: Duration.minutes(1) } } }, 'actionProps.make cannot set a timeout'],
  [{ actionDefaults: { memorySze: 1 } }, 'Did you mean "memorySize"?'],
  [{ actionDefaults: { make: {} } }, 'For one action, set it under "actionProps".'],
  [{ actionDefaults: { functionName: 'all' } }, 'which no two functions can share'],
])('a mistake that no compiler has seen fails the synth with its fix: %#', (props, message) => {
  expect(() => new Saga(newStack(), 'Trial', { spec, ...props })).toThrow(message);
});
