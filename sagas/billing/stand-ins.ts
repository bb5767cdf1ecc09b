import { type Handler, SagaError } from 'cdk-saga/handler';

// What a local run calls in place of the renderer, S3 and the accounts function. Each gets what the real one would.

type AccountsEvent =
  { op: 'post'; request_id: string; invoice_no: string; amount_cents: number } | { op: 'reverse'; reverses: string };

export const office = {
  files: new Set<string>(),
  /** Cents, by request id. */
  entries: new Map<string, number>(),
};

export const renderInvoice: Handler<{ file: string }> = ({ file }) => {
  office.files.add(file);
  return { file };
};

export const deleteInvoice: Handler<{ Key: string }> = ({ Key }) => {
  office.files.delete(Key);
  return {};
};

export const accounts: Handler<AccountsEvent> = (event) => {
  if (event.op === 'reverse') return { reversed: office.entries.delete(event.reverses) };
  if (event.invoice_no.startsWith('old-')) throw new SagaError('PeriodClosed', 'The books of that year are closed.');
  office.entries.set(event.request_id, event.amount_cents);
  return { posted: true };
};
