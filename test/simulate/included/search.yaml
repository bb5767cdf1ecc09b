saga: search
handlers: ../../support/handlers.mjs
vars: { limit: 10000 }
approvers: { finance: [interns@example.com] }
steps:
  - { id: find, do: look, readOnly: true, with: { rows: "{% $vars.limit %}" } }
