interface Launch {
  command?: string;
  args: string[];
  env: Record<string, string>;
}

const fromRegistry = ['-y', 'chrome-devtools-mcp@1.13.0'];

/** Debian's /usr/bin/chromium is a script that reads /etc, which the sandbox does not show. */
const chromium = '--executablePath=/usr/lib/chromium/chromium';

const flags = [
  '--headless',
  '--isolated',
  '--no-usage-statistics',
  '--no-performance-crux',
  // Chromium's own sandbox needs namespaces, which Tenon's does not let a command make.
  '--chromeArg=--no-sandbox',
  '--chromeArg=--disable-background-networking',
  '--chromeArg=--disable-component-update',
];

const env = {
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: '1',
};

export function withBrowserPreset({ command, args, env: given }: Launch): Launch {
  const namesBrowser = args.some((arg) => /^--executable-?path/i.test(arg));
  return {
    command: command ?? 'npx',
    args: [...(command ? [] : fromRegistry), ...args, ...(namesBrowser ? [] : [chromium]), ...flags],
    env: { ...env, ...given },
  };
}

/** Running a script and uploading a file always ask, also when a navigation carries the script. */
export function browserAsks(tool: string, input: Record<string, unknown>): boolean {
  const runsScript =
    /^(javascript|data):$/.test(URL.parse(String(input.url))?.protocol ?? '') || 'initScript' in input;
  return runsScript || ['evaluate_script', 'evaluate', 'set_logpoints', 'upload_file'].includes(tool);
}

export const browserAdvice: string =
  'To act on a page, take a snapshot first and use the uids in it. Take a screenshot only when the look matters.';
