// One execution environment: loads a function's bundle, then answers one event at a time.
import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';

process.once('disconnect', () => process.exit());

// The Runtime API, as far as a function uses it to answer before it exits.
const api = createServer(async (request, response) => {
  const result = { isError: request.url.endsWith('/error'), payload: await json(request), isLast: true };
  process.send(result, () => response.writeHead(202).end());
});
await once(api.listen(0, '127.0.0.1'), 'listening');
process.env.AWS_LAMBDA_RUNTIME_API = `127.0.0.1:${api.address().port}`;

// Everything here is at a loopback address, so a look-up means that a client has ignored its endpoint.
// This comes after `listen`, which looks up even an address.
dns.lookup = (host, ...rest) => process.nextTick(rest.at(-1), new Error(`${host} is outside the test.`));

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
