saga: planned
description: A rollback that a model plans, a person approves and an action verifies
handlers: ./handlers.ts
key: "{% $input.id %}"
risk: high
planner: { model: us.anthropic.claude-sonnet-5-5 }
rollback: { verify: [look] }
approvers:
  ops: [ada@example.com]
escalation: { to: ops }
actions:
  unmake:
    description: Removes what was made
    input: { type: object }
  refund:
    description: Pays back what was made
    input: { type: object, required: [ref], properties: { ref: { type: string } } }
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: pay, do: make, undo: { choose: [unmake, refund], default: unmake } }
  - { id: last, do: make, undo: unmake, rejects: [Declined] }
