import type { Dice } from './dice';
import type { Generated, Spec } from './generate';

type Files = Generated['files'];

/** Changes of a saga's files under an open run. */
export const DEPLOYS: Record<string, (files: Files, dice: Dice, saga: Generated) => void> = {
  /** A step's actions go to a region that knows nothing of the other's effects. */
  repoint: (files, dice, { declared }) => {
    const ids = [...declared.keys()].filter(() => dice.chance(0.5));
    for (const { actions } of Object.values(files))
      for (const { http } of Object.values<Spec>(actions))
        if (ids.includes(http.url.split('/').at(-1))) http.url = http.url.replace('/east/', '/west/');
  },
  remove: ({ 'saga.yaml': root }, dice) => {
    root.steps.splice(root.steps.indexOf(dice.pick(root.steps)), 1);
    const rest = JSON.stringify(root.steps);
    for (const name of Object.keys(root.actions)) if (!rest.includes(`"do":"${name}"`)) delete root.actions[name];
  },
  rename: ({ 'saga.yaml': root }, dice) => {
    dice.pick<Spec>(root.steps).id += '-renamed';
  },
  reorder: ({ 'saga.yaml': root }) => root.steps.reverse(),
  add: ({ 'saga.yaml': root }) => root.steps.unshift({ id: 'added', wait: '1s' }),
  revert: () => {},
};
