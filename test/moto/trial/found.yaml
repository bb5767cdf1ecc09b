saga: found
description: Steps whose target can be asked what is there
handlers: ./handlers.ts
key: "{% $input.id %}"
defaults: { timeout: 10s, retry: { attempts: 2, interval: 1s } }
steps:
  - id: hold
    do: make
    find: search
    undo: { do: unmake, with: { ref: "{% $output.ref %}" } }
    retry: { attempts: 1 }
  - { id: wire, do: make, find: search, undo: unmake, idempotent: false, rejects: [Declined] }
