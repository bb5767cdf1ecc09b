// node app.cjs saga|bare|ledger|one-module STEPS OUTDIR, in the project that the package is installed in.
const { App } = require('aws-cdk-lib');

const [kind, steps, outdir] = process.argv.slice(2);
const app = new App({ outdir });
if (kind === 'saga') new (require('cdk-saga').SagaStack)(app, 'Saga', { spec: `steps-${steps}/saga.yaml` });
else {
  const entryOf = (action) => `steps-${steps}/${kind === 'one-module' ? 'handlers' : action}.ts`;
  const settings = { steps: Number(steps), entryOf, hasLedger: kind === 'ledger' };
  require('./hand-written.cjs').handWrittenStack(app, settings);
}
app.synth();
