import { THREE } from '../support/sagas';

const HOLD = '{ id: hold, do: make, undo: unmake }';

/** The sagas of the runs in format-1/, by the file's name. */
export const STORED_SAGAS = {
  halted: `sensitive: [card]${THREE}`,
  'unchecked-superseder': `
steps:
  - ${HOLD}
  - { id: capture, do: make, undo: refund, supersedes: hold, check: "{% $number($output.ref) > 0 %}" }`,
  'cleared-superseder': `
approvers: { ops: [ops@example.com] }
steps:
  - ${HOLD}
  - { id: capture, do: make, undo: refund, supersedes: hold, critical: false }
  - { id: ship, do: make, undo: unmake, approval: { by: ops } }`,
};
