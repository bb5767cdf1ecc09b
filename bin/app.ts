import { App } from 'aws-cdk-lib';
import { addExampleStacks } from '../sagas/stacks';

addExampleStacks(new App());
