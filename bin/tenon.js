#!/usr/bin/env node
// This file and ./setup run on Node 20, before a newer Node or any package is there.
import module from 'node:module';
import { underCurrentNode } from './setup/node.js';

await underCurrentNode(async () => {
  module.enableCompileCache();
  await import(new URL('../dist/cli.js', import.meta.url).href);
});
