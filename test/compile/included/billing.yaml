saga: billing
handlers: ../../support/handlers.mjs
vars: { limit: 100, api: "https://billing.example.com", currency: EUR }
approvers: { finance: [finance@example.com] }
sensitive: [iban]
actions:
  open: { http: { url: "{% $vars.api & '/accounts' %}", headers: { Region: "{% $vars.region %}" } } }
steps:
  - id: open
    do: open
    undo: unmake
    approval: { by: finance, when: "{% $input.amount > $vars.limit %}" }
    onError: [{ notify: ops }]
