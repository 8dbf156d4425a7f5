import { Controller } from '@nestjs/common';
import { Handle } from '@tenon/bus';
import { checkOutputSchema, type InputOf } from '@tenon/contracts';
import { JsonSchemas } from './json-schemas.ts';

@Controller()
export class StructuredController {
  constructor(private readonly schemas: JsonSchemas) {}

  @Handle(checkOutputSchema)
  check({ tenant, schema }: InputOf<typeof checkOutputSchema>): Promise<void> {
    return this.schemas.assertUsable(tenant, schema, 'The answer’s schema');
  }
}
