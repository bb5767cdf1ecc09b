saga: wire
handlers: ../../support/handlers.mjs
vars: { limit: 100 }
approvers: { finance: [finance@example.com] }
steps:
  - id: wire
    do: send
    irreversible: A wire cannot be recalled
    approval: { by: finance, when: "{% $input.amount > $vars.limit %}" }
