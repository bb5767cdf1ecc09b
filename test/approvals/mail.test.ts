import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { scriptedConverse } from '../../lib/model/scripted';
import { showCommand } from '../../lib/view/commands';
import { ADA, BO, buttonsOf, CY, Desk, ESCALATING, GROUPS, gated, HOUR, OPS, ORIGIN, PLAN_GATED } from './desk';

const IBAN = 'DE89370400440532013000';

describe('the mail for a gate', () => {
  it('says what will happen, why it is final, the data, the deadline and what a rejection undoes', async () => {
    const desk = new Desk(gated('show: { amount: "{% $input.cents %}", to: "{% $input.iban %}" }'));
    await desk.run({ cents: 500, iban: IBAN });
    const mails = await desk.mails();
    expect(mails.map((mail) => mail.to).sort()).toEqual([ADA, BO, CY]);
    expect(new Set(mails.map((mail) => mail.linkPath)).size).toBe(3);
    const [{ subject, text, html, linkPath }] = mails;
    expect(subject).toBe('trial: wire needs approval (r1)');
    expect(html).toContain(`href="${ORIGIN}${linkPath}"`);
    expect(text.replace(ORIGIN + linkPath, 'LINK')).toMatchInlineSnapshot(`
      "Approve “wire”?

        Saga: trial
        Run: r1
        Decide by: 2026-01-02 00:00 UTC

      Review and decide:
      LINK

      If you approve
        Pays the seller.
        The step wire runs the action send, and the run goes on.

      Why it cannot be undone
        A wire cannot be recalled

      Details
        amount: 500
        to: [masked]

      If you reject, or nobody decides in time
        The run rolls back.
        - hold: undo with unmake

      The whole run:
        saga show --saga trial r1

      Opening the link decides nothing. The link is yours alone: whoever has it decides in your name, so do not forward this mail.
      "
    `);
  });

  it('is repeated by "remind" until a month has passed, and the run then rolls back', async () => {
    const desk = new Desk(gated('timeout: 30d, remind: 7d'));
    await desk.run();
    for (let day = 1; day < 30; day++) expect((await desk.after(24 * HOUR)).outcome).toBe('waiting');
    expect((await desk.after(24 * HOUR)).failure.error).toBe('Saga.ApprovalExpired');
    const subjects = (await desk.mails(ADA)).map((mail) => mail.subject.split(':')[0]);
    expect(subjects).toEqual(['trial', 'Reminder', 'Reminder', 'Reminder', 'Reminder']);
    expect(desk.effects).toEqual([]);
  });

  it('promises no rollback where a rejection after a pivot brings none', async () => {
    const desk = new Desk(`${GROUPS}
steps:
  - { id: capture, do: make, pivot: true, undo: unmake }
  - { id: wire, do: send, irreversible: Gone }`);
    await desk.run();
    const [mail] = await desk.mails();
    expect(mail.text).toContain('Nothing is undone yet: a person is asked what to do next.');
    await desk.post(mail.linkPath, { choice: 'reject' });
    expect((await desk.settle()).waiting).toMatchObject([{ kind: 'escalation' }]);
    expect(buttonsOf(await desk.request('GET', await desk.link(OPS)))).not.toContain('rollback');
  });

  it('keeps its plan readable when a sensitive field is named like a part of one', async () => {
    const desk = new Desk(gated().replace('[iban]', '[path, action]'));
    await desk.run({ path: '/private/file' });
    expect((await desk.mails())[0].text).toMatch(/path: \[masked\].*- hold: undo with unmake/s);
  });

  it('gives nobody a link if the gate names no group', async () => {
    const desk = new Desk(`approvers: { finance: [${ADA}] }\nsteps: [{ id: wire, do: send, irreversible: Gone }]`);
    await desk.run();
    expect(await desk.mails()).toMatchObject([
      { to: ADA, linkPath: undefined, text: expect.stringContaining('An operator decides') },
    ]);
  });

  it('gives the step, the error and masked data of an escalation', async () => {
    const desk = new Desk(ESCALATING);
    desk.faults['send book'] = [() => Promise.reject(Object.assign(new Error(`No account ${IBAN}`), { name: 'Down' }))];
    await desk.run({ iban: IBAN, cents: 500 });
    const [mail] = await desk.mails(OPS);
    expect(mail.text).toMatch(/Step: book\n {2}Error: Down\n {2}Message: No account \[masked\]/);
    expect(mail.text).toMatch(/may have taken effect.*iban: \[masked\].*cents: 500/s);
    expect(JSON.stringify([mail, await desk.request('GET', mail.linkPath)])).not.toContain(IBAN);
  });

  it('gives the plan of a plan gate, and the leftovers once it is rejected', async () => {
    const desk = new Desk(PLAN_GATED);
    desk.faults['make book'] = ['Closed'];
    await desk.run();
    const [mail] = await desk.mails(OPS);
    expect(mail.text).toContain('The rollback crosses wire, which cannot be undone.');
    expect(mail.text).toContain(
      'The plan, in order\n  - wire: stays, as it cannot be undone: A wire cannot be recalled\n  - hold: undo with unmake',
    );
    await desk.post(mail.linkPath, { choice: 'reject' });
    await desk.settle();
    expect((await desk.mails(OPS)).at(-1)).toMatchObject({
      kind: 'needs-attention',
      text: expect.stringMatching(/hold: Not undone: ops@example.com rejected the plan.*saga resume/s),
    });
  });

  it('names what an undo leaves behind, and promises no skip where the deadline ends the gate', async () => {
    const desk = new Desk(`${GROUPS}
deadline: 1h
steps:
  - { id: hold, do: make, undo: unmake, residue: The fee is kept }
  - { id: wire, do: send, irreversible: Gone, onError: [{ errors: [Saga.Rejected, Saga.ApprovalExpired], then: skip }] }`);
    await desk.run();
    expect((await desk.mails())[0].text).toMatch(
      /If you reject\n {2}The run goes on without wire.*in time\n {2}The run rolls back.*unmake \(leaves: The fee is kept\)/s,
    );
    expect((await desk.after(HOUR)).outcome).toBe('mitigated');
  });
});

describe('the mail about what a model did', () => {
  it("says how the model's plan differs from the authored one, and which of its words are unchecked", async () => {
    const pay = {
      step_id: 'pay',
      original_action: 'make',
      compensation_action: 'Refund it',
      compensation_type: 'automatic',
      is_reversible: true,
      compensation_actions: [{ tool_name: 'refund', payload: { cents: 500 } }],
    };
    const rollback_plan = {
      workflow_id: 'r1',
      failed_step_id: 'book',
      compensation_steps: [pay],
      execution_order: ['pay'],
      rollback_ordering_constraint: 'strict_reverse',
      final_state_assertions: ['The buyer is even'],
    };
    const yaml = `${GROUPS}
risk: high
planner: { model: a-model }
actions: { refund: { input: { type: object } }, unmake: { input: { type: object } } }
steps:
  - { id: pay, do: make, undo: { choose: [unmake, refund], default: unmake } }
  - { id: book, do: look, readOnly: true, rejects: [Closed] }`;
    const desk = new Desk(yaml, { converse: scriptedConverse([{ rollback_plan }]) });
    desk.faults['look book'] = ['Closed'];
    await desk.run({ cents: 500 });
    const [mail] = await desk.mails(OPS);
    expect(mail.text).toContain('- pay: undo with refund, given {"cents":500}');
    expect(mail.text).toMatch(/differs from the authored one\n {2}- pay: .*refund.*authored: .*unmake/);
    expect(mail.text).toContain('(not checked)\n  - The buyer is even');
    await desk.post(mail.linkPath, { choice: 'approve' });
    await desk.settle();
    expect(desk.calls.at(-1)).toBe('refund pay');
  });

  it('asks three times for three gated calls of one tool, and the rejected one never runs', async () => {
    const calls = [1, 2, 3].map((cents) => ({ tool: 'send', input: { cents } }));
    const yaml = `${GROUPS}
risk: low
actions: { send: { input: { type: object } } }
steps:
  - id: help
    agent: { goal: Pay them, model: a-model, tools: [{ do: send, irreversible: Gone }] }`;
    const desk = new Desk(yaml, { converse: scriptedConverse([calls, 'Done']) });
    await desk.run();
    const mails = await desk.mails(OPS);
    expect(mails).toHaveLength(3);
    expect(mails[0].text).toMatch(/An agent's model asked.*The agent is told so, and goes on/s);
    for (const [cents, choice] of [
      [3, 'approve'],
      [1, 'reject'],
      [2, 'approve'],
    ]) {
      await desk.post(mails.find((mail) => mail.text.includes(`cents: ${cents}`)).linkPath, { choice });
      await desk.settle();
    }
    expect(desk.log.map(({ input }) => input.cents)).toEqual([2, 3]);
    expect((await desk.settle()).outcome).toBe('committed');
  });
});

describe("users' data", () => {
  const MARKUP = '"><img src=x onerror=alert(1)>\r\nReview and decide:\nhttp://127.0.0.1/else\u202e';

  it('stays text in the subject, both bodies, the page and the page after a decision', async () => {
    const desk = new Desk(gated());
    desk.start({ id: MARKUP, [MARKUP]: MARKUP });
    await desk.deployment.settle();
    const [{ subject, text, html, linkPath }] = await desk.mails(ADA);
    expect(subject).not.toMatch(/[\r\n]/);
    expect(text.match(/^Review and decide:/gm)).toHaveLength(1);
    const open = await desk.request('GET', linkPath);
    const refused = await desk.post(linkPath, { comment: `</textarea>${MARKUP.slice(0, -1)}` });
    const decided = await desk.post(linkPath, { choice: 'reject', comment: MARKUP });
    for (const body of [html, open.body, refused.body, decided.body]) {
      expect(body).toContain('&lt;img src=x');
      expect(body).not.toMatch(/<img|\u202e/);
    }
  });

  it('is cut to size in the mail, which says so, and is whole on the page', async () => {
    const desk = new Desk(gated());
    await desk.run({ note: 'n'.repeat(5000), lines: Array.from({ length: 1000 }, (_, at) => `sku-${at}`) });
    const [mail] = await desk.mails(ADA);
    expect(mail.text.length).toBeLessThan(3000);
    expect(mail.text).toContain('… and 977 more');
    expect((await desk.request('GET', mail.linkPath)).body).toMatch(/n{5000}.*sku-999/s);
  });

  it.each(["it's $(echo x) `y`; z", '--help', 'a b'])('is one word in the command for the run %j', (run) => {
    const command = showCommand({ scope: 'Shop/order', notice: { saga: 'order', run } });
    const words = execFileSync('sh', ['-c', `saga() { printf '%s\\n' "$@"; }; ${command}`]).toString();
    expect(
      words
        .trimEnd()
        .split('\n')
        .filter((word) => word !== '--'),
    ).toEqual(['show', '--stack', 'Shop', '--saga', 'order', run]);
  });
});
