import { Module } from '@nestjs/common';
import { joinParts } from '@tenon/runtime';
import { TenancyModule } from '@tenon/tenancy';
import { lessonsPart } from './lessons/lessons.part.ts';
import { memoriesPart } from './memories.part.ts';
import { promptsPart } from './prompts/prompts.part.ts';
import { skillsPart } from './skills/skills.part.ts';

@Module({ imports: [TenancyModule], ...joinParts([lessonsPart, memoriesPart, promptsPart, skillsPart]) })
export class MemoryModule {}
