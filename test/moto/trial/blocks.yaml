saga: blocks
description: Every kind of block
handlers: ./handlers.ts
key: "{% $input.id %}"
output: { lines: "{% [$steps.lines.line.ref] %}", child: "{% $steps.nested %}" }
defaults: { retry: { attempts: 1 } }
deadline: 1h
steps:
  - id: fork
    when: "{% $input.fork = true %}"
    parallel:
      - { id: left, do: make, undo: unmake, rejects: [Declined] }
      - id: right
        steps:
          - { id: right1, do: make, undo: unmake }
          - { id: right2, do: make, undo: unmake }
  - id: lines
    forEach: "{% $input.lines %}"
    maxItems: 10
    steps:
      - { id: line, do: make, with: { sku: "{% $item %}", at: "{% $index %}" }, undo: unmake, rejects: [Declined] }
  - id: batch
    forEach: "{% $input.batch %}"
    maxItems: 10
    concurrency: 3
    steps:
      - { id: item, do: make, undo: unmake }
  - { id: pause, when: "{% $input.pause = true %}", wait: 2s }
  - { id: nested, saga: ./child.yaml, with: { parent: "{% $input.id %}" } }
  - id: courier
    do: make
    undo: unmake
    onError:
      - errors: [NoCourier]
        then: { fallback: { id: post, do: make, undo: unmake } }
  - { id: last, do: make, undo: unmake, rejects: [Declined] }
