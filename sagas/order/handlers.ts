import type { Handler, UndoHandler } from 'cdk-saga/runtime';

const records = new Map<string, unknown>();

const create: Handler = (input, { key }) => {
  records.set(key, input);
  return { ref: key.slice(0, 8) };
};
const remove: UndoHandler = (_input, { undoing }) => records.delete(undoing.key);

export {
  create as reserveStock,
  create as openInvoice,
  create as authorise,
  create as ship,
  remove as releaseStock,
  remove as voidInvoice,
  remove as voidAuthorisation,
};
