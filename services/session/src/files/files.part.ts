import type { SessionPart } from '../features/features.ts';
import { Attachments } from './attachments.ts';
import { FilesController } from './files.controller.ts';
import { FilesStore } from './files.store.ts';
import { SentFiles } from './sent-files.ts';

export const filesPart: SessionPart = {
  controllers: [FilesController],
  providers: [FilesStore],
  features: [Attachments, SentFiles],
};
