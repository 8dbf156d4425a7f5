import { Module } from '@nestjs/common';
import { joinParts } from '@tenon/runtime';
import { TenancyModule } from '@tenon/tenancy';
import { memoriesPart } from './memories.part.ts';

@Module({ imports: [TenancyModule], ...joinParts([memoriesPart]) })
export class MemoryModule {}
