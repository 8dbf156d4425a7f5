import type { Part } from '@tenon/runtime';
import { PlanesStore } from './planes.store.ts';
import { PlatformHealthController } from './platform-health.controller.ts';

export const overviewPart: Part = { controllers: [PlatformHealthController], providers: [PlanesStore] };
