import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import { SagaStack } from '../lib';

const app = new App();
new SagaStack(app, 'Order', { spec: join(__dirname, '../sagas/order/saga.yaml') });
