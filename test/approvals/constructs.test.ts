import { App, Duration, Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { Table } from 'aws-cdk-lib/aws-dynamodb';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { beforeAll, describe, expect, it, vi } from 'vitest';
import { parse } from 'yaml';
import { ApprovalEndpoint, Saga } from '../../lib';
import { quorumProblems } from '../../lib/constructs/approvals/quorums';
import { Bundler } from '../../lib/constructs/functions/bundle';
import { longestRoundMs } from '../../lib/constructs/monitoring/alarm-rules';
import { changedFacts } from '../../lib/events/changed-facts';
import { sweep } from '../../lib/runtime/entry/sweeper';
import { ADA, BO, CY, Desk, GROUPS, gated, HOUR, OPS, sagaOf } from './desk';

const UNGATED = 'steps: [{ id: hold, do: make, undo: unmake }]';

function addSaga(stack, saga, yaml, props = {}) {
  return new Saga(stack, saga, { spec: { saga, handlers: './test/support/handlers.mjs', ...parse(yaml) }, ...props });
}

function propertiesOf(template, type) {
  return Object.values(template.findResources(type)).map((resource) => resource.Properties);
}

// What is bundled is not the subject here, and takes most of the time.
beforeAll(() => {
  for (const method of ['entry', 'handlers'])
    vi.spyOn(Bundler.prototype, method).mockImplementation(() => Code.fromInline('//'));
});

describe('a stack with two sagas on one table', () => {
  let template: Template;
  const shop = (type) => propertiesOf(template, type);
  let other: Template;
  let order: Saga;
  beforeAll(() => {
    const app = new App();
    const [stack, second] = [new Stack(app, 'Shop'), new Stack(app, 'Other')];
    order = addSaga(stack, 'order', `rto: 10m\ndeadline: 2d${gated()}`);
    const hooked = gated('quorum: 2', GROUPS.replace('to: ops', 'to: ops, webhook: pager'));
    addSaga(stack, 'payout', hooked, { table: order.table, sender: 'Sagas <sagas@example.com>', archive: true });
    addSaga(second, 'refund', gated(), {
      table: order.table,
      approvalEndpoint: order.approvals.endpoint,
      maxOpenRound: Duration.hours(2),
    });
    order.grantOperate(new Role(stack, 'Operator', { assumedBy: new AccountRootPrincipal() }));
    order.grantRead(new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() }));
    [template, other] = [Template.fromStack(stack), Template.fromStack(second)];
  });
  const policyOf = (name) =>
    JSON.stringify(Object.entries(template.findResources('AWS::IAM::Policy')).find(([id]) => id.startsWith(name))[1]);

  it('shares one throttled endpoint, also with another stack, and logs no path', () => {
    expect(shop('AWS::ApiGatewayV2::Api')).toHaveLength(1);
    expect(propertiesOf(other, 'AWS::ApiGatewayV2::Api')).toEqual([]);
    const routes = [template, other].flatMap((each) => propertiesOf(each, 'AWS::ApiGatewayV2::Route'));
    expect(routes.map((route) => route.RouteKey)).toEqual(
      ['Shop/order', 'Shop/payout', 'Other/refund'].map((scope) => `ANY /${scope}/{secret}`),
    );
    const [stage] = shop('AWS::ApiGatewayV2::Stage');
    expect(stage.DefaultRouteSettings).toEqual({ ThrottlingRateLimit: 10, ThrottlingBurstLimit: 20 });
    expect(stage.AccessLogSettings.Format).not.toMatch(/path/i);
  });

  it('reads the stream once for changed facts, beside the archive', () => {
    const patterns = shop('AWS::Lambda::EventSourceMapping').map((each) =>
      JSON.parse(each.FilterCriteria.Filters[0].Pattern),
    );
    expect(patterns).toHaveLength(2);
    expect(patterns).toContainEqual({
      eventName: ['MODIFY', 'REMOVE'],
      dynamodb: { Keys: { pk: { S: [{ prefix: 'facts#' }] } } },
    });
    expect(propertiesOf(other, 'AWS::Lambda::EventSourceMapping')).toEqual([]);
  });

  it('has one dashboard, with a widget for each saga', () => {
    const dashboards = shop('AWS::CloudWatch::Dashboard');
    expect(dashboards).toHaveLength(1);
    expect(JSON.stringify(dashboards).match(/\w+: waiting for a person/g)).toHaveLength(2);
  });

  it('lets an operator call the widget of their saga alone, and a reader none', () => {
    expect(policyOf('Operator').match(/\w+MonitoringWidget/g)).toEqual(['orderMonitoringWidget']);
    expect(policyOf('Reader')).not.toContain('lambda:InvokeFunction');
  });

  it('lets the public function start, send and read no more than a decision needs', () => {
    expect(policyOf('payoutApprovalsLinks')).toContain('side#Shop/payout#*');
    expect(policyOf('payoutApprovalsLinks')).not.toMatch(/StartExecution|ses:|sns:|secretsmanager|Shop\/order/);
    expect(policyOf('payoutSweeper')).toMatch(/"ses:FromAddress":"sagas@example.com".*:secret:pager-\?{6}/);
    expect(policyOf('orderSweeper')).not.toMatch(/ses:|secretsmanager/);
  });

  it('subscribes approvers only where SES does not mail them, and the escalation group to alarms', () => {
    const subscribed = (topic) =>
      shop('AWS::SNS::Subscription').flatMap(({ TopicArn, Endpoint }) =>
        TopicArn.Ref.startsWith(topic) ? Endpoint : [],
      );
    expect(subscribed('orderApprovalsNotices').sort()).toEqual([ADA, BO, CY, OPS]);
    expect(subscribed('payoutApprovalsNotices')).toEqual([]);
    expect(subscribed('payoutAlarms')).toEqual([OPS]);
  });

  it('sets its alarms by the spec', () => {
    const alarm = (name, from = template) =>
      propertiesOf(from, 'AWS::CloudWatch::Alarm').find((each) => each.AlarmName === name);
    expect(alarm('Shop/order RollbackOverdue')).toMatchObject({
      Threshold: 600,
      Dimensions: [{ Name: 'Saga', Value: 'Shop/order' }],
    });
    expect(alarm('Shop/order RoundOpenTooLong').Threshold).toBe(48 * 3600 + 600 + 3600);
    expect(alarm('Other/refund RoundOpenTooLong', other).Threshold).toBe(7200);
    expect(alarm('Shop/payout RollbackOverdue')).toBeUndefined();
    expect(shop('AWS::CloudWatch::Alarm').filter((each) => !/Alarms/.test(each.AlarmActions[0].Ref))).toEqual([]);
  });

  it('alarms on the very metrics that a bad night emits', async () => {
    const peaks = {};
    const metric = (name, value) => Object.assign(peaks, { [name]: Math.max(peaks[name] ?? 0, value) });
    const notify = () => Promise.reject(new Error('Down'));
    const desk = new Desk(`rto: 10m\nrollback: { approval: always }${gated()}`, { metric, notify });
    await desk.run();
    for (let day = 0; day < 9; day++) {
      await desk.after(24 * HOUR);
      await sweep(desk.ports);
      await desk.deployment.settle();
    }
    const [{ FactChanged, Saga: scope }] = changedFacts(
      { Records: [{ eventName: 'MODIFY', dynamodb: { Keys: { pk: { S: 'facts#Shop/order#run#r#1' } } } }] },
      0,
    );
    expect(scope).toBe(order.ledgerScope);
    metric('FactChanged', FactChanged);
    const own = shop('AWS::CloudWatch::Alarm').filter(
      (each) => each.Namespace === 'cdk-saga' && each.AlarmName.startsWith(scope),
    );
    const raised = own.filter(
      (each) => each.ComparisonOperator === 'GreaterThanThreshold' && peaks[each.MetricName] > each.Threshold,
    );
    expect(raised.map((each) => each.AlarmName.split(' ')[1]).sort()).toEqual([
      'FactChanged',
      'NeedsAttention',
      'NotificationFailed',
      'RollbackOverdue',
      'RoundOpenTooLong',
      'RtoMissed',
    ]);
  });
});

describe('synth', () => {
  it('makes nothing public for a saga that asks nobody, or that wants no links', () => {
    const stack = new Stack();
    addSaga(stack, 'plain', GROUPS + UNGATED);
    addSaga(stack, 'private', gated('quorum: 2'), { approvalLinks: false });
    expect(stack.node.findAll().filter((each) => each instanceof ApprovalEndpoint)).toEqual([]);
  });

  it('refuses a quorum that shared links could never meet, and a sender that is no address', () => {
    expect(() => addSaga(new Stack(), 'pay', gated('quorum: 2'))).toThrow(
      /gate at wire of the saga pay has a quorum of 2.*Set "sender"/,
    );
    expect(() => addSaga(new Stack(), 'pay', gated(), { sender: 'sagas' })).toThrow('is not an email address');
  });

  it('refuses a quorum above the group that the construct gives, counting an address once', () => {
    const props = { sender: 'sagas@example.com', approvers: { finance: [ADA, ADA.toUpperCase()] } };
    expect(() => addSaga(new Stack(), 'pay', gated('quorum: 2'), props)).toThrow(
      'needs 2 approvals, and the group "finance" has 1',
    );
  });

  it.each([
    ['quorum: 3', 'personal', []],
    [`quorum: 3, exclude: [${BO}]`, 'personal', [true]],
    ['quorum: 3, exclude: requester', 'personal', [false]],
    ['quorum: 2, exclude: requester', 'personal', []],
    ['exclude: requester', 'shared', [false]],
  ])('judges a group of three with %s and %s links', (approval, links, fatal) => {
    expect(quorumProblems(sagaOf(gated(approval)).manifest, links).map(({ isFatal }) => isFatal)).toEqual(fatal);
  });

  it('warns that a table without a stream cannot be watched', () => {
    const stack = new Stack();
    addSaga(stack, 'plain', UNGATED, { table: Table.fromTableName(stack, 'Table', 'ledger') });
    Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp('has no stream'));
  });

  it("allows an open round its gates' and its loops' waiting", () => {
    const looped = `${gated('timeout: 2h')}\n  - { id: each, forEach: "{% [1] %}", maxItems: 4, concurrency: 2, steps: [{ id: nap, wait: 3h }] }`;
    expect(longestRoundMs(sagaOf(looped).manifest)).toBe((2 + 2 * 3 + 1) * HOUR);
  });
});

it('reports a changed or removed fact without its data, and nothing else on the stream', () => {
  const record = (eventName, S) => ({
    eventName,
    dynamodb: { Keys: { pk: { S }, sk: { S: 'opening' } }, OldImage: 'private' },
  });
  const Records = [
    record('INSERT', 'facts#A/a#run#1'),
    record('REMOVE', 'side#A/a#work'),
    record('REMOVE', 'facts#B/b#run#1'),
  ];
  const lines = changedFacts({ Records }, 0);
  expect(lines).toMatchObject([{ Saga: 'B/b', FactChanged: 1, change: 'REMOVE', key: 'opening' }]);
  expect(JSON.stringify(lines)).not.toContain('private');
});
