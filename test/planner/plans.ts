/** One step of a plan. Without a tool it is irreversible, unless `more` says otherwise. */
export function entry(path, tool?, payload = {}, more = {}) {
  return {
    step_id: path,
    original_action: `Did ${path}`,
    compensation_action: `Deal with ${path}`,
    compensation_type: tool ? 'automatic' : 'irreversible',
    is_reversible: tool !== undefined,
    irreversibility_reason: null,
    compensation_actions: tool ? [{ tool_name: tool, payload }] : [],
    required_state_rollback: null,
    ...more,
  };
}

/** A reply for the run `r1`, whose step `last` failed, from entries in the order of undoing. */
export function planOf(entries, more = {}) {
  return {
    rollback_plan: {
      workflow_id: 'r1',
      failed_step_id: 'last',
      compensation_steps: entries,
      execution_order: entries.map((each) => each.step_id),
      rollback_ordering_constraint: 'strict_reverse',
      final_state_assertions: ['Nothing remains'],
      ...more,
    },
  };
}
