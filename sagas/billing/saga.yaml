# The manual's page of recipes says how to run it against the provider beside it.
saga: billing
description: Render an invoice, collect it and book it, with services that were there before the saga.
key: "{% $input.invoiceId %}" # a declined invoice is collected anew with --again
strict: true
sensitive: [source]
approvers:
  billing: [billing@example.com]
escalation: { to: billing }
defaults: { timeout: 10s }

# The stack sets these. Locally, provider.ts plays the payment API and stand-ins.ts the rest.
vars:
  api: http://127.0.0.1:4242
  bucket: invoices
  bucketArn: arn:aws:s3:::invoices

input:
  type: object
  required: [invoiceId, customer, source, cents]
  properties:
    invoiceId: { type: string }
    customer: { type: string }
    source: { type: string, description: The provider's token for a card or a bank account }
    cents: { type: integer, minimum: 1 }

actions:
  renderInvoice: { stateMachine: renderer, timeout: 30m, rejects: [UnknownCustomer] }
  deleteInvoice: { aws: "s3:deleteObject", resources: ["{% $vars.bucketArn & '/*' %}"] }

  # The provider answers "pending". Its webhook, webhook.ts, posts the result to the callback.
  charge:
    http:
      url: "{% $vars.api & '/v1/charges' %}"
      headers: { content-type: application/x-www-form-urlencoded }
      secret: billing/api-key
      error: "{% $body.error.code %}"
    callback: { timeout: 1h }
    rejects: [card_declined, insufficient_funds]
    busy: [Http.429]
    output: { type: object, required: [charge], properties: { charge: { type: string } } }
  refund:
    http:
      url: "{% $vars.api & '/v1/refunds' %}"
      headers: { content-type: application/x-www-form-urlencoded }
      secret: billing/api-key
      error: "{% $body.error.code %}"
    busy: [Http.429]

  # The accounts function has an event of its own, and drops a repeated request_id.
  accounts: { lambda: accounts, payload: bare }

steps:
  - id: document
    do: renderInvoice
    with:
      invoice: "{% $input.invoiceId %}"
      customer: "{% $input.customer %}"
      file: "{% $key & '.pdf' %}"
    undo:
      do: deleteInvoice
      with: { Bucket: "{% $vars.bucket %}", Key: "{% $undoing.key & '.pdf' %}" }

  # The refund names the charge by our reference, so it works even if no answer ever came.
  - id: pay
    do: charge
    with:
      amount: "{% $input.cents %}"
      source: "{% $input.source %}"
      reference: "{% $key %}"
      metadata: { callback: "{% $callback %}" }
    undo:
      do: refund
      with: { reference: "{% $undoing.key %}" }
      tolerates: [no_such_charge, already_refunded]

  - id: book
    do: accounts
    with:
      op: post
      request_id: "{% $key %}"
      invoice_no: "{% $input.invoiceId %}"
      amount_cents: "{% $input.cents %}"
      payment_ref: "{% $steps.pay.charge %}"
    rejects: [PeriodClosed]
    undo:
      do: accounts
      with: { op: reverse, request_id: "{% $key %}", reverses: "{% $undoing.key %}" }

output:
  charge: "{% $steps.pay.charge %}"
  document: "{% $steps.document.file %}"
