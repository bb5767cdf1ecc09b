saga: targets
description: Targets that are not handlers. The tenant example has those of the AWS SDK
key: "{% $input.id %}"
vars: { worldUrl: "http://127.0.0.1:1" }
defaults: { retry: { attempts: 1 } }
escalation: { webhook: trial-webhook }
actions:
  invoke: { lambda: partner }
  post:
    http: { method: POST, url: "{% $vars.worldUrl %}", secret: trial-api-key }
  enqueue: { queue: jobs, timeout: 10m, heartbeat: 5m }
steps:
  - { id: function, do: invoke, undo: invoke }
  - id: request
    do: post
    with: { action: make, context: { run: "{% $run %}", step: request, key: "{% $key %}" } }
    undo:
      do: post
      with: { action: unmake, context: { run: "{% $run %}", step: request, undoing: "{% $undoing %}" } }
  - { id: job, do: enqueue, undo: enqueue, rejects: [Declined] }
