// One execution environment: loads a function's bundle, then answers one event at a time.
import dns from 'node:dns';
import { pathToFileURL } from 'node:url';

// Everything here is at a loopback address, so a look-up means that a client has ignored its endpoint.
dns.lookup = (host, ...rest) => process.nextTick(rest.at(-1), new Error(`${host} is outside the test.`));

process.once('disconnect', () => process.exit());

const [file, name] = process.argv.slice(2);
const handler = (await import(pathToFileURL(file)))[name];

process.on('message', async ({ event, requestId, deadlineMs }) => {
  const context = {
    awsRequestId: requestId,
    functionName: process.env.AWS_LAMBDA_FUNCTION_NAME,
    invokedFunctionArn: `arn:aws:lambda:us-east-1:123456789012:function:${process.env.AWS_LAMBDA_FUNCTION_NAME}`,
    getRemainingTimeInMillis: () => deadlineMs - Date.now(),
  };
  try {
    process.send({ payload: (await handler(event, context)) ?? null });
  } catch (error) {
    process.send({ isError: true, payload: { errorType: error.name, errorMessage: error.message } });
  }
});
process.send({});
