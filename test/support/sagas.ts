export const THREE = `
steps:
  - { id: a, do: make, undo: unmake }
  - { id: b, do: make, undo: unmake }
  - { id: c, do: make, undo: unmake, rejects: [Declined] }`;

export const GATED = `
approvers: { ops: [ops@example.com] }
escalation: { to: ops }
steps:
  - { id: a, do: make, undo: unmake }
  - { id: ship, do: send, irreversible: A parcel cannot be recalled }`;

export const pathsOf = (report) => report.leftovers.map((leftover) => leftover.path).sort();
