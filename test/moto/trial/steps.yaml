saga: steps
description: Steps in a row, with the options of an action step
handlers: ./handlers.ts
key: "{% $input.id %}"
input: { type: object, required: [id], properties: { id: { type: string }, note: { type: string } } }
output: { receipt: "{% $steps.pay.ref %}", shop: "{% $vars.shop %}", note: "{% $input.note %}" }
vars: { shop: unset }
sensitive: [card]
actions:
  hurry: { timeout: 10s }
steps:
  - id: hold
    do: make
    with: { shop: "{% $vars.shop %}", note: "{% $input.note %}", card: "{% $input.card %}" }
    undo: { do: unmake, with: { ref: "{% $output.ref %}", key: "{% $undoing.key %}" } }
  - { id: quick, when: "{% $input.quick = true %}", do: hurry, undo: unmake, retry: { attempts: 2 } }
  - id: ready
    do: look
    readOnly: true
    until: "{% $output.pending != true or $not($exists($output.pending)) %}"
    every: 1s
  - { id: extra, do: make, undo: unmake, critical: false, retry: { attempts: 1 } }
  - id: pay
    do: make
    with: { hold: "{% $steps.hold.ref %}" }
    undo: refund
    rejects: [Declined]
    check: "{% $exists($output.ref) %}"
