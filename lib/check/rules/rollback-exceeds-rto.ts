import { formatDuration } from '../../contract/data/durations';
import { durationMs } from '../../spec/duration';
import type { Rule } from '../rule';
import { worstRollback } from '../worst-case';

export const rollbackExceedsRto: Rule = {
  id: 'rollback-exceeds-rto',
  severity: 'warning',
  fix: 'Lower the timeouts or attempts of the undos, or lengthen "rto".',
  *find(file, root) {
    const rtoMs = durationMs(root.spec.rto);
    if (file !== root || rtoMs === undefined) return;
    const { worstMs, slowest, isOpenEnded } = worstRollback(root);
    if (worstMs <= rtoMs) return;
    const time = `${formatDuration(worstMs)}${isOpenEnded ? ' or more' : ''}`;
    const share = slowest ? ` Undoing "${slowest.spec.id}" takes the most.` : '';
    yield {
      path: ['rto'],
      related: root.steps.filter(({ spec, child }) => spec.undo || spec.mitigate || spec.agent || child),
      message: `If every undo uses all its attempts, a rollback takes ${time}, and the rto is ${formatDuration(rtoMs)}.${share}`,
    };
  },
};
