saga: payout
description: Hold a seller's money, wire it to their bank and book it.
handlers: ./handlers.ts
key: "{% $input.payoutId %}"
risk: medium
sensitive: [iban]
vars:
  limitCents: 100000
approvers:
  finance: [finance@example.com, treasury@example.com]
escalation: { to: finance }

input:
  type: object
  required: [payoutId, seller, iban, cents]
  properties:
    payoutId: { type: string }
    seller: { type: string }
    iban: { type: string }
    cents: { type: integer, minimum: 1 }

steps:
  - id: screen
    do: screenPayee
    readOnly: true
    check: "{% $output.cleared %}"

  - { id: hold, do: holdFunds, undo: releaseFunds, rejects: [InsufficientFunds] }

  # Once the wire may have gone, releasing the hold would let the seller spend the money twice.
  - id: wire
    do: sendWire
    pivot: true
    irreversible: A wire cannot be recalled
    rejects: [AccountClosed]
    find: findWire # after a lost reply the bank is asked, and nobody is woken
    approval:
      when: "{% $input.cents > $vars.limitCents %}"
      by: finance
      exclude: requester
      timeout: 2d
      remind: 8h

  - id: book
    do: bookPayout
    with:
      seller: "{% $input.seller %}"
      cents: "{% $input.cents %}"
      hold: "{% $steps.hold.hold %}"
    retry: { attempts: 8, interval: 5s, maxDelay: 5m }
    onError:
      - then: escalate

output:
  reference: "{% $steps.wire.reference %}"
