import { once } from 'node:events';
import { wholeNumber } from '../../contracts/command.ts';
import { interruptSignal } from '../../runtime/interrupt.ts';
import type { CliCommand } from '../command.ts';
import { Exit } from '../exit.ts';
import { print, say } from '../output.ts';

export const webConsole: CliCommand<{ port?: number }> = {
  name: 'console',
  description: 'launch, watch, review and approve in a browser',
  flags: [['--port <n>', 'the port on 127.0.0.1 (default: any that is free)', wholeNumber(0, 65_535)]],
  async run(_, { port = 0 }, session) {
    const { startConsole } = await import('../../console/server.ts');
    const { address, close } = await startConsole(session, port);
    const interrupted = once(interruptSignal(), 'abort');
    print(`${address}\n`);
    say('Whoever has this address can launch and approve as you. Ctrl-C stops the console; its runs go on.');
    await interrupted;
    await close();
    return Exit.complete;
  },
};
