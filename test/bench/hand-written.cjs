// The benchmark's saga as one would write it with aws-stepfunctions, and one NodejsFunction for each action.
const { Stack } = require('aws-cdk-lib');
const { AttributeType, Table } = require('aws-cdk-lib/aws-dynamodb');
const { Runtime } = require('aws-cdk-lib/aws-lambda');
const { NodejsFunction } = require('aws-cdk-lib/aws-lambda-nodejs');
const sfn = require('aws-cdk-lib/aws-stepfunctions');
const { DynamoAttributeValue, DynamoPutItem, LambdaInvoke } = require('aws-cdk-lib/aws-stepfunctions-tasks');

exports.handWrittenStack = (app, { steps, entryOf, hasLedger }) => {
  const stack = new Stack(app, 'HandWritten');
  const key = (name) => ({ name, type: AttributeType.STRING });
  const table = hasLedger && new Table(stack, 'Ledger', { partitionKey: key('run'), sortKey: key('fact') });
  const record = (fact) =>
    new DynamoPutItem(stack, fact, {
      table,
      item: {
        run: DynamoAttributeValue.fromString(sfn.JsonPath.executionName),
        fact: DynamoAttributeValue.fromString(fact),
      },
      resultPath: sfn.JsonPath.DISCARD,
    });
  const tasksOf = (action) => {
    const lambdaFunction = new NodejsFunction(stack, `${action}Function`, {
      entry: entryOf(action),
      handler: action,
      runtime: Runtime.NODEJS_24_X,
    });
    const invoke = new LambdaInvoke(stack, action, { lambdaFunction, resultPath: `$.${action}` });
    return table ? [record(`Begin ${action}`), invoke, record(`End ${action}`)] : [invoke];
  };
  const inOrder = (states) => states.reduceRight((next, state) => state.next(next));

  const forward = [];
  let rollback = new sfn.Fail(stack, 'Rolled back');
  for (let at = 0; at < steps; at++) {
    rollback = inOrder([...tasksOf(`undo${at}`), rollback]);
    forward.push(...tasksOf(`do${at}`).map((task) => task.addCatch(rollback, { resultPath: '$.failure' })));
  }
  const definitionBody = sfn.DefinitionBody.fromChainable(inOrder([...forward, new sfn.Succeed(stack, 'Committed')]));
  new sfn.StateMachine(stack, 'Machine', { definitionBody });
};
