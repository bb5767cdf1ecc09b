saga: onboarding
handlers: ../../support/handlers.mjs
key: "{% $input.id %}"
vars: { region: eu, limit: 500 }
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
sensitive: [email]
steps:
  - { id: account, do: make, undo: unmake, with: { region: "{% $vars.region %}" } }
  - { id: first, saga: ./billing.yaml }
  - { id: second, saga: ./billing.yaml }
  - { id: welcome, saga: ./welcome.yaml }
