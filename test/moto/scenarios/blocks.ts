import { setTimeout as pause } from 'node:timers/promises';
import type { Scenario } from '../scenario';
import { trial } from './trial';

const TAIL = ['courier', 'inner', 'last'];

export const blockScenarios: Scenario[] = [
  {
    title: 'empty loops and skipped blocks commit',
    ...trial('blocks'),
    outcome: 'committed',
    effects: TAIL,
  },
  {
    title: 'branches, a loop, a wait and a child saga commit',
    ...trial('blocks', { fork: true, pause: true, lines: ['a', 'b'] }),
    isUnordered: true,
    outcome: 'committed',
    effects: [...TAIL, 'left', 'right1', 'right2', 'lines[0].line', 'lines[1].line'].sort(),
  },
  {
    title: 'one value counts as a loop of one item',
    ...trial('blocks', { lines: 'only' }),
    outcome: 'committed',
    effects: [...TAIL, 'lines[0].line'].sort(),
  },
  {
    title: 'a failing item undoes the items before it, in reverse',
    ...trial('blocks', { lines: ['a', 'b', 'c', 'd'] }),
    script: { 'make lines[2].line': ['Declined'] },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'a late failure undoes branches, concurrent items and the child saga',
    ...trial('blocks', { fork: true, batch: [1, 2, 3, 4] }),
    script: { 'make last': ['Declined'] },
    isUnordered: true,
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: "a failing branch waits for its sibling's call in flight, and undoes it",
    ...trial('blocks', { fork: true }),
    script: {
      'make left': [(world) => world.saw('make right2').then(() => 'Declined')],
      'make right2': [(world) => world.saw('make left').then(() => pause(3000, 'ok'))],
    },
    isUnordered: true,
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'a failure inside a child saga rolls back its parent',
    ...trial('blocks', { lines: ['a'] }),
    script: { 'make inner': ['Declined'] },
    outcome: 'rolled-back',
    effects: [],
  },
  {
    title: 'a fallback runs after the unknown step before it is cleared',
    ...trial('blocks'),
    script: { 'make courier': ['after:NoCourier'] },
    outcome: 'committed',
    effects: ['inner', 'last', 'post'],
  },
  {
    title: "undoing a committed run reaches a loop's items and a fallback",
    ...trial('blocks', { lines: ['a', 'b'] }),
    script: { 'make courier': ['NoCourier'] },
    play: async (run) => {
      await run.start();
      await run.do('undo');
    },
    outcome: 'rolled-back',
    effects: [],
  },
];
