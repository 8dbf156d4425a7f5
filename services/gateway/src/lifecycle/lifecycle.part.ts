import { LongTransactions } from '@tenon/database';
import type { Part } from '@tenon/runtime';
import { ArchivesController } from './archives.controller.ts';
import { Eraser } from './eraser.ts';
import { ErasuresController } from './erasures.controller.ts';
import { ErasuresStore } from './erasures.store.ts';
import { Exporter } from './exporter.ts';
import { Importer } from './importer.ts';
import { MasterKeyController } from './master-key.controller.ts';
import { MasterKeyStore } from './master-key.store.ts';

export const lifecyclePart: Part = {
  controllers: [ArchivesController, ErasuresController, MasterKeyController],
  providers: [Eraser, ErasuresStore, Exporter, Importer, LongTransactions, MasterKeyStore],
};
