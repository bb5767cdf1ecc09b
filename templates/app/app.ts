import { App } from 'aws-cdk-lib';
import { SagaStack } from 'cdk-saga';

const app = new App();

// To give an action what it needs: table.grantReadWriteData(stack.saga.handler('reserveStock')).
new SagaStack(app, 'Order', { spec: 'sagas/order/saga.yaml' });
