saga: order
description: Hold the stock, take the payment and ship the parcel.
handlers: ./handlers.ts
key: "{% $input.orderId %}"
sensitive: [cardToken, email]
approvers:
  warehouse: [warehouse@example.com]
escalation: { to: warehouse }

input:
  type: object
  required: [orderId, cardToken, lines]
  properties:
    orderId: { type: string }
    cardToken: { type: string }
    email: { type: string }
    lines:
      type: array
      minItems: 1
      maxItems: 50
      items:
        type: object
        required: [sku, quantity, cents]
        properties:
          sku: { type: string }
          quantity: { type: integer, minimum: 1 }
          cents: { type: integer, minimum: 0 }

steps:
  - id: lines
    forEach: "{% $input.lines %}"
    maxItems: 50
    steps:
      - { id: reserve, do: reserveStock, undo: releaseStock, rejects: [OutOfStock] }

  - id: authorise
    do: authorise
    with:
      cardToken: "{% $input.cardToken %}"
      cents: "{% $sum($input.lines.(quantity * cents)) %}"
    undo: voidAuthorisation
    rejects: [CardDeclined]

  - id: capture
    do: capture
    with: "{% $steps.authorise %}"
    undo: refund
    supersedes: authorise # a captured payment is refunded, not voided
    rejects: [AuthorisationExpired]

  - id: ship
    do: ship
    with:
      orderId: "{% $input.orderId %}"
      lines: "{% $input.lines %}"
    irreversible: A parcel cannot be recalled
    approval: { by: warehouse, timeout: 24h }
    rejects: [AddressUnknown]
    silence: { no-find: The carrier cannot be searched by our reference }

  - id: email
    when: "{% $exists($input.email) %}"
    do: sendConfirmation
    with:
      email: "{% $input.email %}"
      tracking: "{% $steps.ship.tracking %}"
    irreversible: An email cannot be unsent
    approval: { waived: It only tells of a shipment that was approved }
    silence:
      waived-gate: Nobody should have to approve a confirmation
      no-find: A mail that may not have gone is only listed
    rejects: [MailboxUnknown]
    critical: false # the order stands without it

output:
  cents: "{% $steps.capture.cents %}"
  tracking: "{% $steps.ship.tracking %}"
