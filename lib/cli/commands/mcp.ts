import { examples, inputOption, type Register, stackOption, stateOption, varOption } from '../options';

export const mcpCommand: Register = (program, output) => {
  examples(
    program.command('mcp'),
    'saga mcp saga.yaml --input @input.json',
    'saga mcp saga.yaml --input @input.json --stack Support',
  )
    .description("serve an outside agent's tools to an MCP client, on standard input and output")
    .argument('<file>')
    .addOption(inputOption())
    .addOption(stateOption())
    .addOption(varOption())
    .option('--real-targets', 'call aws and lambda targets, and read secrets, on your AWS account')
    .addOption(stackOption().conflicts(['var', 'realTargets']))
    .option('--step <path>', "the agent's step, where the saga has several")
    .option('--requested-by <name>', 'who asked for the run')
    .option('--again', 'run the key anew if its run was rolled back')
    .action(async (file, options) => (await import('../mcp/own-channel.js')).serveOnOwnChannel(file, options, output));
};
