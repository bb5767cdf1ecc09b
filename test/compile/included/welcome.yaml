saga: welcome
handlers: ../../support/handlers.mjs
vars: { template: hello, currency: EUR }
approvers: { support: [support@example.com] }
escalation: { to: support }
steps:
  - { id: mail, do: send, with: "{% $vars.template %}", irreversible: It was read, mitigate: apologise }
