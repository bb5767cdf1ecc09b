import { examples, type Register, wholeNumber } from '../options';

export const initCommand: Register = (program, output) => {
  examples(program.command('init'), 'saga init', 'saga init infra --name refund', 'saga init --mcp "node server.js"')
    .description('add a saga with its handlers and its test, and a CDK app if there is none')
    .argument('[folder]', "the project's folder", '.')
    .option('--name <name>', "the saga's name (default: order, or with --mcp, tools)")
    .option('--mcp <command>', 'start this MCP server, and draft a saga from its tools')
    .action(async (folder, options) => (await import('../project/init.js')).init(folder, options, output));
};

export const editingCommands: Register = (program, output) => {
  examples(program.command('schema'), 'saga schema > saga.schema.json')
    .description("print the language's JSON Schema, for editors")
    .action(async () => {
      const schema = (await import('../../spec/language-schema.js')).languageSchema();
      output.result(schema, () => JSON.stringify(schema, null, 2));
    });

  examples(program.command('types'), 'saga types sagas/order/saga.yaml --out sagas/order/saga.types.ts')
    .description("print TypeScript types for a saga's input and actions, from their schemas")
    .argument('<file>')
    .option('--out <file>', 'write them to this file')
    .action(async (file, options) => (await import('../project/print-types.js')).printTypes(file, options, output));

  examples(program.command('cost'), 'saga cost saga.yaml', 'saga cost saga.yaml --items 20 --action-ms 400')
    .description('estimate the transitions, requests and dollars of a million runs')
    .argument('<file>')
    .option('--items <count>', 'the items of each forEach', wholeNumber(0, 999_999), 3)
    .option('--action-ms <ms>', 'how long an action takes', wholeNumber(0, 999_999), 100)
    .action(async (file, options) => (await import('../project/print-cost.js')).printCost(file, options, output));
};
