saga: order
description: Hold the stock, take the payment and ship the parcel.
handlers: ./handlers.ts
key: "{% $input.orderId %}"
approvers:
  warehouse: [warehouse@example.com]
escalation: { to: warehouse }

steps:
  - { id: reserve, do: reserveStock, undo: releaseStock, rejects: [OutOfStock] }
  - { id: invoice, do: openInvoice, undo: voidInvoice }
  - { id: authorise, do: authorise, undo: voidAuthorisation, rejects: [CardDeclined] }
  - { id: ship, do: ship, irreversible: A parcel cannot be recalled }
