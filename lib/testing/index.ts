export type { RunReport } from '../runtime/report';
export type { ModelReply, ScriptedModel } from './scripted-model';
export { withoutAssetHashes } from './snapshot';
export type { TestAction, TestSagaOptions } from './test-options';
export { type TestCall, type TestResult, testSaga } from './test-saga';
