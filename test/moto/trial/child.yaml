saga: child
handlers: ./handlers.ts
output: "{% $steps.inner.ref %}"
steps:
  - { id: inner, do: make, undo: unmake, rejects: [Declined] }
