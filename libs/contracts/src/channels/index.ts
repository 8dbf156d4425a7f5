export * from './channels.ts';
export * from './dingtalk.ts';
export * from './slack.ts';
export * from './targets.ts';
