saga: archived
description: A saga with a table and an archive of its own
handlers: ./handlers.ts
key: "{% $input.id %}"
steps:
  - { id: only, do: make, undo: unmake }
