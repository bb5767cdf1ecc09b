saga: support-agent
description: A model settles a support ticket, within limits that it cannot talk its way past.
handlers: ./handlers.ts
key: "{% $input.ticketId %}"
risk: medium
sensitive: [email]
approvers:
  support: [support-leads@example.com]
escalation: { to: support }

input:
  type: object
  required: [ticketId, customerId, email, message]
  properties:
    ticketId: { type: string }
    customerId: { type: string }
    email: { type: string }
    message: { type: string }

actions:
  lookUpOrder:
    description: Find one of the customer's orders.
    input:
      type: object
      required: [customerId, orderId]
      properties: { customerId: { type: string }, orderId: { type: string } }
  issueCredit:
    description: Add credit to the customer's account.
    blastRadius: Up to 100.00 that the customer can spend until it is withdrawn
    input:
      type: object
      required: [customerId, cents, reason]
      properties:
        customerId: { type: string }
        cents: { type: integer, minimum: 1, maximum: 10000 }
        reason: { type: string }
  changePlan:
    description: Move the customer to another delivery plan, now or at the next renewal.
    blastRadius: One customer is billed for the wrong plan
    input:
      type: object
      required: [customerId, plan, starts]
      properties:
        customerId: { type: string }
        plan: { enum: [standard, express] }
        starts: { enum: [now, renewal] }
  restorePlan:
    description: Reverse a change that has started, and correct the bill.
  cancelPlanChange:
    description: Drop a change that is to start at the next renewal.
  sendEmail:
    description: Write to the customer.
    blastRadius: One customer is told something untrue
    input:
      type: object
      required: [email, subject, body]
      properties: { email: { type: string }, subject: { type: string }, body: { type: string } }

steps:
  - id: help
    with: { message: "{% $input.message %}" }
    agent:
      model: us.amazon.nova-2-lite-v1:0
      goal: >-
        Settle the customer's ticket. Look the order up first. For a late order, credit its shipping fee.
        Change their plan only if they ask. End by telling them by email what you did.
      maxTurns: 8
      tools:
        - do: lookUpOrder
          with: { customerId: "{% $input.customerId %}" } # the model cannot name another customer
          readOnly: true
          rejects: [OrderNotFound]
        - do: issueCredit
          with: { customerId: "{% $input.customerId %}" }
          undo: withdrawCredit
          maxCalls: 2
          approval: # by the sum, so that a large credit cannot pass as two small ones
            when: "{% $sum([$args.cents, $calls[tool = 'issueCredit'].input.cents]) > 2000 %}"
          rejects: [AccountClosed]
        - do: changePlan
          with: { customerId: "{% $input.customerId %}" }
          undo: { choose: [restorePlan, cancelPlanChange] } # the model says which before the call runs
          maxCalls: 1
          rejects: [AccountClosed]
        - do: sendEmail
          silence: { no-find: A mail that may not have gone is only listed }
          with: { email: "{% $input.email %}" }
          irreversible: An email cannot be unsent
          mitigate: sendCorrection
          maxCalls: 1
          rejects: [MailboxUnknown]
      output:
        type: object
        required: [summary, creditedCents]
        properties: { summary: { type: string }, creditedCents: { type: integer } }
    # What the model says that it did must be what it did.
    check: "{% $output.creditedCents = $sum([0, $calls[tool = 'issueCredit'].input.cents]) %}"

  - id: close
    do: closeTicket
    with:
      ticketId: "{% $input.ticketId %}"
      summary: "{% $steps.help.summary %}"
    undo: reopenTicket
    rejects: [TicketLocked]

output: "{% $steps.help %}"
