saga: trip
handlers: ./trip-handlers.ts
key: "{% $input.id %}"
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
steps:
  - { id: flight, do: book, undo: cancel }
  - { id: pay, do: charge, undo: refund, rejects: [CardDeclined] }
  - { id: ticket, do: issue, irreversible: The airline has been told }
