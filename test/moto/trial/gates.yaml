saga: gates
description: Everything that waits for a person or a signal
handlers: ./handlers.ts
key: "{% $input.id %}"
defaults: { retry: { attempts: 1 } }
approvers:
  ops: [ada@example.com, ben@example.com]
escalation: { to: ops }
steps:
  - id: hold
    do: make
    undo: unmake
    onError:
      - { errors: [Odd], then: escalate }
  - { id: paid, when: "{% $input.signal = true %}", signal: paid, timeout: 1h }
  - id: brief
    when: "{% $input.brief = true %}"
    do: make
    undo: unmake
    approval: { by: ops, timeout: 5s }
  - id: wire
    when: "{% $input.wire = true %}"
    do: make
    undo: unmake
    approval: { by: ops, quorum: 2 }
  - id: mail
    when: "{% $input.mail = true %}"
    do: make
    with: { paid: "{% $steps.paid %}" }
    irreversible: A mail cannot be unsent
    mitigate: apologise
    approval: { by: ops }
  - { id: turn, when: "{% $input.pivot = true %}", do: make, undo: unmake, pivot: true }
  - { id: last, do: make, undo: unmake, rejects: [Declined] }
