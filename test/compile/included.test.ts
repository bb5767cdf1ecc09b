import { join } from 'node:path';
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { checkSaga } from '../../lib/check/check';
import { varArguments } from '../../lib/cli/inputs';
import { compileSaga } from '../../lib/compile/compile';
import { Saga } from '../../lib/constructs/saga';
import { diffManifests } from '../../lib/contract/manifest/diff';
import { httpRequest } from '../../lib/targets/http-request';
import { scratchFolder } from '../spec/folder';
import { Trial } from '../support/trial';

const { write } = scratchFolder();
const handlers = join(__dirname, '../support/handlers.mjs');
let files = 0;

const specOf = (saga, yaml) => ({ saga, handlers, ...parse(`{ ${yaml} }`) });
const file = (saga, yaml) => write(`${files++}.yaml`, stringify(specOf(saga, yaml)));
const including = (...paths) =>
  `steps: [${paths.map((path) => `{ id: in${files++}, saga: ${JSON.stringify(path)} }`)}]`;
const reader = (saga, head, read = '$vars.limit') =>
  file(saga, `${head}, steps: [{ id: ${saga}, do: make, undo: unmake, with: "{% ${read} %}" }]`);
const gated = (saga, head, fields = 'approval: { by: finance }') =>
  file(saga, `${head}, steps: [{ id: ${saga}, do: send, irreversible: Gone, ${fields} }]`);
const finance = (person) => `approvers: { finance: [${person}@example.com] }`;

/** What each call of a run was given. */
async function inputsOf(yaml, options = {}) {
  const trial = new Trial(`{ ${yaml} }`, options);
  await trial.run();
  return trial.log.map(({ input }) => input);
}

describe('a var of an included saga', () => {
  const wire = reader('wire', 'vars: { limit: 100 }');
  const search = reader('search', 'vars: { limit: 10000 }');

  it("does not waive a sibling's gate", async () => {
    const guarded = gated('pay', 'vars: { limit: 100 }', 'approval: { when: "{% $input.amount > $vars.limit %}" }');
    const trial = new Trial(including(search, guarded));
    const { outcome } = await trial.run({ amount: 5000 });
    expect({ outcome, effects: trial.effects }).toEqual({ outcome: 'waiting', effects: ['search'] });
  });

  it('is overridden by its includers, the outermost first, and by no other file', async () => {
    const strict = file('strict', `vars: { limit: 1 }, ${including(wire)}`);
    const plain = file('plain', including(wire));
    expect(await inputsOf(including(strict, plain, search))).toEqual([1, 100, 10000]);
    expect(await inputsOf(`vars: { limit: 7 }, ${including(strict, plain, search)}`)).toEqual([7, 7, 7]);
  });

  it('stays its own where two files have one saga name', async () => {
    expect(await inputsOf(including(wire, reader('wire', 'vars: { limit: 2 }')))).toEqual([100, 2]);
  });

  it('is overridden from outside in every file by its plain name, and in one by its full name', async () => {
    const yaml = including(wire, search);
    const { manifest } = compileSaga(specOf('root', yaml));
    const withFlags = async (...flags) => inputsOf(yaml, { vars: await varArguments(manifest, flags) });
    expect(await withFlags('limit=5')).toEqual([5, 5]);
    expect(await withFlags('wire.limit=5')).toEqual([5, 10000]);
    expect(await withFlags('wire.limit=null', 'limit=6')).toEqual([null, 6]);
    await expect(varArguments(manifest, ['wire.limt=5'])).rejects.toThrow('wire.limit');
  });

  it('is all that $vars shows of a name that clashes, while a name with one meaning is still found', async () => {
    const other = reader('other', 'vars: { region: eu }', '$vars');
    const blind = reader('blind', 'vars: {}', "[$lookup($vars, 'region'), $lookup($vars, 'limit')]");
    const all = reader('all', 'vars: { limit: 3 }', '$vars');
    expect(await inputsOf(including(wire, all, other, blind))).toEqual([
      100,
      { region: 'eu', limit: 3 },
      { region: 'eu' },
      ['eu'],
    ]);
  });

  it('may come from an includer, if every way to the file declares it', async () => {
    const leaf = reader('leaf', 'vars: {}');
    const giving = file('giving', `vars: { limit: 4 }, ${including(leaf)}`);
    expect(await inputsOf(including(search, giving))).toEqual([10000, 4]);
    const { diagnostics } = checkSaga(specOf('root', including(giving, leaf)));
    expect(diagnostics.filter(({ severity }) => severity === 'error')).toMatchObject([{ rule: 'unknown-reference' }]);
  });

  it('is read by its output and its undo, and by the target of an action that files share', async () => {
    const caller = (saga) =>
      file(
        saga,
        `vars: { host: ${saga} }, output: "{% $vars.host %}",
         actions: { post: { http: { url: "{% 'https://' & $vars.host & '.example.com/' %}" } } },
         steps: [{ id: ${saga}, do: post, with: do, undo: { do: post, with: "{% 'undo ' & $vars.host %}" } }]`,
      );
    const sent = [];
    const call = async (request) => {
      if (request.action.name === 'look') throw new Error(`after ${request.input}`);
      sent.push(`${request.input} at ${(await httpRequest(request.action.target, request)).url.host}`);
    };
    const trial = new Trial(
      `steps:
        - { id: one, saga: "${caller('east')}" }
        - { id: two, saga: "${caller('west')}" }
        - { id: last, do: look, readOnly: true, with: "{% $steps.one & $steps.two %}" }`,
      { call },
    );
    expect((await trial.run()).failure.message).toBe('after eastwest');
    expect(sent).toEqual([
      'do at east.example.com',
      'do at west.example.com',
      'undo west at west.example.com',
      'undo east at east.example.com',
    ]);
  });

  it('is still masked if it is sensitive', async () => {
    const keeper = (saga) => reader(saga, `sensitive: [token], vars: { token: default-${saga} }`, "'nothing'");
    const trial = new Trial(including(keeper('east'), keeper('west')), { vars: { 'east.token': 'given-secret' } });
    await trial.run();
    const { ledger } = await trial.find();
    const { opening } = await ledger.read();
    expect(JSON.stringify(opening.vars)).toContain('given-secret');
    expect(JSON.stringify(ledger.vault.hide(opening.vars))).not.toMatch(/given-secret|default-west/);
  });
});

describe('a group of an included saga', () => {
  const east = gated('east', finance('east'));
  const west = gated('west', `${finance('west')}, escalation: { to: finance }`, 'onError: [{ notify: finance }]');

  it('is the one that its gates ask and its rules tell', async () => {
    const trial = new Trial(including(east, west));
    trial.faults = { 'send west': ['Down'] };
    await trial.run({}, [{ at: 'all', answer: 'approve' }]);
    const reached = trial.deployment.notices.flatMap(({ group }) => trial.saga.manifest.approvers[group] ?? []);
    expect(reached).toEqual(['east@example.com', 'west@example.com', 'west@example.com']);
  });

  it('is replaced in every file by its plain name, and in one by its full name', () => {
    const groupsWith = (approvers) =>
      compileSaga(specOf('root', including(east, west)), { approvers }).manifest.approvers;
    expect(groupsWith({ finance: ['all@example.com'] })).toEqual({ finance: ['all@example.com'] });
    expect(groupsWith({ 'west.finance': ['new@example.com'] })).toEqual({
      'east.finance': ['east@example.com'],
      'west.finance': ['new@example.com'],
    });
  });

  it('endangers open runs when a deploy gives it another name', () => {
    const manifestOf = (...paths) => compileSaga(specOf('root', including(...paths))).manifest;
    const dangers = diffManifests(manifestOf(east), manifestOf(east, west)).filter(({ risk }) => risk === 'endangers');
    expect(dangers).toMatchObject([{ subject: 'group finance' }]);
  });
});

describe('the construct', () => {
  it('subscribes each group, and grants a shared action what each file names, even where their defaults agree', () => {
    const storing = (saga) =>
      file(
        saga,
        `${finance(saga)}, vars: { table: "arn:aws:dynamodb:::table/default" },
         actions: { put: { aws: "dynamodb:putItem", resources: ["{% $vars.table %}"] } },
         steps: [{ id: ${saga}, do: put, irreversible: Gone, approval: { by: finance } }]`,
      );
    const stack = new Stack(new App(), 'Test');
    new Saga(stack, 'Saga', {
      spec: specOf('root', including(storing('east'), storing('west'))),
      vars: { 'west.table': 'arn:aws:dynamodb:::table/west' },
    });
    const template = Template.fromStack(stack);
    const filters = Object.values(template.findResources('AWS::SNS::Subscription')).flatMap(({ Properties }) =>
      Properties.FilterPolicy ? [[Properties.Endpoint, Properties.FilterPolicy.group]] : [],
    );
    expect(Object.fromEntries(filters)).toEqual({
      'east@example.com': ['east.finance', '*'],
      'west@example.com': ['west.finance', '*'],
    });
    const granted = JSON.stringify(template.findResources('AWS::IAM::Policy')).match(/(?<=:::table\/)\w+/g);
    expect(granted).toEqual(['default', 'west']);
  });

  it('grants each file the iamActions that it names for an action of the same name', () => {
    const storing = (saga, permission) =>
      file(
        saga,
        `actions: { put: { aws: "dynamodb:putItem", resources: ["arn:aws:dynamodb:::table/t"], iamActions: [${permission}] } },
         steps: [{ id: ${saga}, do: put, readOnly: true }]`,
      );
    const stack = new Stack(new App(), 'Test');
    const steps = including(storing('east', '"dynamodb:TagResource"'), storing('west', '"dynamodb:UntagResource"'));
    new Saga(stack, 'Saga', { spec: specOf('root', steps) });
    const policies = JSON.stringify(Template.fromStack(stack).findResources('AWS::IAM::Policy'));
    expect(policies.match(/\w*[Tt]agResource/g)).toEqual(['TagResource', 'UntagResource']);
  });
});

it('check warns that the risk of an included saga does not count', () => {
  const child = reader('wire', 'risk: high', '1');
  const rulesWith = (risk) =>
    checkSaga(specOf('root', `risk: ${risk}, ${including(child)}`)).diagnostics.map(({ rule }) => rule);
  expect(rulesWith('low')).toContain('ignored-in-child');
  expect(rulesWith('critical')).not.toContain('ignored-in-child');
});
