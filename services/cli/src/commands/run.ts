import { TenonError } from '@tenon/contracts';
import { type Command, Option } from 'commander';
import { collect } from '../client/arguments.ts';
import { run } from '../client/run.ts';
import { drive, type StreamOptions } from '../stream-json/drive.ts';
import { Tap, tapOption, Telemetry } from '../stream-json/telemetry.ts';

type Options = StreamOptions & { outputFormat: string; telemetryUrl?: string };

const formats = ['text', 'stream-json'];

export function define(command: Command): void {
  command
    .argument('[message...]')
    .option('--agent <name>', 'the agent to ask')
    .option('--model <model>', 'use this model instead of the agent’s')
    .option('--session <id>', 'continue a session')
    .option('-f, --file <path>', 'send a file or an image along; may be repeated', collect)
    .option('--goal <text>', 'go on until a checker finds this met')
    .option('--constraint <text>', 'a hard rule; may be repeated', collect)
    .option('--accept <text>', 'an item that the agent must tick; may be repeated', collect)
    .addOption(new Option('--output-format <format>', 'stream-json prints a frame a line').choices(formats))
    .addOption(new Option('--input-format <format>', 'stream-json reads frames from stdin').choices(formats))
    .option('--include-partial-messages', 'stream-json: also send each piece of an answer')
    .option('--permission-mode <mode>', 'stream-json: such as default, acceptEdits or plan')
    .option('--sdk-url <url>', 'speak stream-json on a WebSocket to this host')
    .option('--sdk-telemetry', 'stream-json: add observation frames')
    .addOption(tapOption)
    .action(async (words: string[], options: Options) => {
      const isStream = options.outputFormat === 'stream-json' || options.sdkUrl !== undefined;
      const { inputFormat, includePartialMessages, permissionMode, sdkTelemetry, telemetryUrl } = options;
      if (
        !isStream &&
        (inputFormat === 'stream-json' || includePartialMessages || permissionMode || sdkTelemetry)
      )
        throw new TenonError(
          'invalid_request',
          'These options need --output-format stream-json, or --sdk-url.',
        );
      if (isStream && (options.goal || options.constraint || options.accept))
        throw new TenonError('invalid_request', 'stream-json takes no --goal, --constraint or --accept.');
      await using tap = telemetryUrl ? new Tap(telemetryUrl) : undefined;
      const taps = tap ? [tap.send] : [];
      const message = words.join(' ');
      await (isStream ? drive(message, options, taps) : run(message, options, new Telemetry(taps)));
    });
}
