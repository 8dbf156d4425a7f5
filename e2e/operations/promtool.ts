import { fromDebian } from '@tenon/servers';

export function promtoolProgram(): string {
  const otherwise = 'It comes with Prometheus.';
  return fromDebian({ name: 'promtool', deb: 'prometheus', file: 'usr/bin/promtool', otherwise });
}
