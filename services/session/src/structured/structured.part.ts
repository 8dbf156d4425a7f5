import type { SessionPart } from '../features/features.ts';
import { JsonSchemas } from './json-schemas.ts';
import { StructuredAnswers } from './structured-answers.ts';
import { StructuredController } from './structured.controller.ts';

export const structuredPart: SessionPart = {
  controllers: [StructuredController],
  providers: [JsonSchemas],
  features: [StructuredAnswers],
};
