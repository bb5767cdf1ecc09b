import { handleLink, keepMail, listMail } from '../../lib/approvals';
import { compiled, Trial } from '../support/trial';

export const HOUR = 3_600_000;
export const ORIGIN = 'http://127.0.0.1:4000';
export const [ADA, BO, CY, OPS] = ['ada', 'bo', 'cy', 'ops'].map((name) => `${name}@example.com`);

export const GROUPS = `
approvers: { finance: [${ADA}, ${BO}, ${CY}], ops: [${OPS}] }
escalation: { to: ops }
`;

/** A hold, then a wire that finance must approve. */
export function gated(approval = '', header = GROUPS) {
  return `${header}
sensitive: [iban]
steps:
  - { id: hold, do: make, undo: unmake }
  - id: wire
    do: send
    description: Pays the seller.
    irreversible: A wire cannot be recalled
    approval: { by: finance, ${approval} }`;
}

export const ESCALATING = `${GROUPS}
sensitive: [iban]
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: book, do: send, undo: refund, retry: { attempts: 1 }, onError: [{ then: escalate }] }`;

export const PLAN_GATED = `${GROUPS}
steps:
  - { id: hold, do: make, undo: unmake }
  - { id: wire, do: send, irreversible: A wire cannot be recalled, approval: { waived: A test } }
  - { id: book, do: make, undo: unmake, rejects: [Closed] }`;

/** A trial, with its approvers' mailboxes and their browser. */
export class Desk extends Trial {
  constructor(yaml, { notify = keepMail, ...options } = {}) {
    super(yaml, { ...options, notify: (notice) => notify(notice, this.ports) });
  }

  get ports() {
    return this.deployment.ports;
  }

  /** The oldest first. */
  async mails(to?) {
    return (await listMail(this.ports, ORIGIN, 1000)).filter((mail) => !to || mail.to === to).reverse();
  }

  async link(to) {
    return (await this.mails(to)).at(-1).linkPath;
  }

  request(method, path, body?) {
    const backend = { sagas: async () => [this.ports], act: (run, action) => action(run) };
    return handleLink(backend, { method, path, body });
  }

  post(path, form) {
    return this.request('POST', path, new URLSearchParams(form).toString());
  }

  async facts(type, id = 'r1') {
    return (await (await this.find(id)).ledger.read()).facts.filter((fact) => fact.type === type);
  }

  /** Lets time pass, with one sweep at its end. */
  after(ms) {
    this.clock.skipTo(this.clock.now() + ms);
    return this.settle();
  }
}

export function buttonsOf({ body }) {
  return [...body.matchAll(/<button name="choice" value="(\w+)"/g)].map((match) => match[1]);
}

export function sagaOf(yaml) {
  return compiled(yaml);
}
