import { pause } from '@tenon/runtime';
import { percentile, report, residentMegabytes } from '../measure.ts';
import { Stage } from '../stage.ts';

await using stage = await Stage.open('Starting');
const seconds: number[] = [];
for (let round = 0; round < 3; round++) {
  await stage.stopTenon();
  const started = performance.now();
  await stage.startTenon();
  seconds.push((performance.now() - started) / 1000);
}
report('warm `tenon up` until ready, median', { seconds: percentile(seconds, 0.5) });
report('the Tenon process, just started', { MB: residentMegabytes(stage.tenon.pid) });
// V8 gives back the garbage of start-up only once it has seen the process idle.
await pause(25_000);
report('the Tenon process, idle for 25 s', { MB: residentMegabytes(stage.tenon.pid) });
